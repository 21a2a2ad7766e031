// Package script runs JavaScript files, Python files and other programs as verticles, and reloads them when they are saved.
package script

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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
	// StopLimit, if set, is how long it has to stop. A process is then killed.
	StopLimit time.Duration
}

const workerLimit = time.Minute

// Is reports whether a file's name is a script's.
func Is(path string) bool {
	return isPython(path) || extension(path) == ".js" || extension(path) == ".cjs"
}

// IsProgram reports whether a file is an executable that is no script, which runs as in package child.
func IsProgram(path string) bool {
	info, err := os.Stat(path)
	// On a FAT drive, every file is executable.
	if err != nil || !info.Mode().IsRegular() || Is(path) || slices.Contains([]string{".zip", ".toml", ".json"}, extension(path)) {
		return false
	}
	return info.Mode()&0o111 != 0 || extension(path) == ".exe"
}

func isPython(path string) bool { return extension(path) == ".py" }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Open returns how to deploy a script or a program. It is named after its file, can delay no
// other verticle, and is restarted if it crashes after it has started.
func Open(path string, o Options) (runtime.Spec, runtime.Factory, error) {
	if info, err := os.Stat(path); err != nil {
		return runtime.Spec{}, nil, err
	} else if !info.Mode().IsRegular() {
		return runtime.Spec{}, nil, fmt.Errorf("%s is not a file", path)
	}
	name := filepath.Base(path)
	switch {
	case isPython(path):
		return o.supervise(name, child.Python(path, o.Python))
	case IsProgram(path):
		absolute, _ := filepath.Abs(path) // else a bare name would be looked for in PATH
		return o.supervise(name, child.Options{Command: []string{absolute}})
	case !Is(path):
		return runtime.Spec{}, nil, fmt.Errorf("%s is no script; its name must end in .js or .py, or it must be executable", path)
	}
	spec := runtime.Spec{Name: name, OwnLoop: true, Worker: o.Worker, StopTimeout: o.StopLimit, Restart: runtime.Restart{Attempts: runtime.Forever}}
	options := js.Options{Path: path, Stdout: o.Stdout, OnError: o.OnError}
	if o.Worker {
		options.Limit, spec.StartTimeout = workerLimit, workerLimit+time.Second
	}
	return spec, js.New(options), nil
}

// OpenCommand is [Open] for a command that runs in a folder.
func OpenCommand(command []string, folder string, o Options) (runtime.Spec, runtime.Factory, error) {
	return o.supervise(filepath.Base(command[0]), child.Options{Command: command, Dir: folder})
}

func (o Options) supervise(name string, process child.Options) (runtime.Spec, runtime.Factory, error) {
	process.OnError, process.StopGrace = o.OnError, o.StopLimit
	return process.Spec(name), child.New(process), nil
}
