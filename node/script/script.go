// Package script runs JavaScript and Python files as verticles, and reloads them when they are saved.
package script

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/carctl/carctl/node/child"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/js"
)

// Options apply to a script in either language.
type Options struct {
	// Python is the interpreter for .py files. The default is $CARCTL_PYTHON, or else python3.
	Python string
	// Stdout receives JavaScript's console.log. If it is nil, the log does.
	Stdout io.Writer
	// OnError, if set, is told of each of the script's errors, from any goroutine.
	OnError func(error)
	// Worker deploys it as a worker, which lets JavaScript compute for a minute at a time.
	Worker bool
}

const workerLimit = time.Minute

// Is reports whether a file's name is a script's.
func Is(path string) bool {
	return isPython(path) || extension(path) == ".js" || extension(path) == ".cjs"
}

func isPython(path string) bool { return extension(path) == ".py" }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Open returns how to deploy a script. It is named after its file, can delay no
// other verticle, and is restarted if it crashes after it has started.
func Open(path string, o Options) (runtime.Spec, runtime.Factory, error) {
	if !Is(path) {
		return runtime.Spec{}, nil, fmt.Errorf("%s is no script; its name must end in .js or .py", path)
	}
	if info, err := os.Stat(path); err != nil {
		return runtime.Spec{}, nil, err
	} else if !info.Mode().IsRegular() {
		return runtime.Spec{}, nil, fmt.Errorf("%s is not a file", path)
	}
	name := filepath.Base(path)
	if isPython(path) {
		process := child.Python(path, o.Python)
		process.OnError = o.OnError
		return process.Spec(name), child.New(process), nil
	}
	spec := runtime.Spec{Name: name, OwnLoop: true, Worker: o.Worker, Restart: runtime.Restart{Attempts: runtime.Forever}}
	options := js.Options{Path: path, Stdout: o.Stdout, OnError: o.OnError}
	if o.Worker {
		options.Limit, spec.StartTimeout = workerLimit, workerLimit+time.Second
	}
	return spec, js.New(options), nil
}
