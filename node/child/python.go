package child

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	goruntime "runtime"
	"sync"
)

//go:embed python/boot.py python/carctl/*.py python/carctl/py.typed
var pythonFiles embed.FS

// pythonStub runs boot.py, which arrives on standard input with the package's
// sources, so that nothing is installed or left behind. It imports no module
// that the working folder could shadow.
const pythonStub = `import os; i = os.fdopen(os.dup(0), 'rb'); exec(compile(i.read(int(i.readline())), '<carctl>/boot.py', 'exec'), {'__name__': 'boot', 'incoming': i})`

// Python returns the options that run a Python script, in which `import carctl`
// needs nothing installed. An empty interpreter means $CARCTL_PYTHON, or else
// python3 (on Windows, python).
func Python(script, interpreter string) Options {
	usual := "python3"
	if goruntime.GOOS == "windows" {
		usual = "python"
	}
	return Options{
		// Without -B, a module that is saved again or rolled back within a second can run from its stale bytecode.
		Command: []string{cmp.Or(interpreter, os.Getenv("CARCTL_PYTHON"), usual), "-u", "-B", "-c", pythonStub, script},
		// With hashes seeded, sets keep their order from one run to the next.
		Env:      []string{"PYTHONIOENCODING=utf-8:backslashreplace", "PYTHONHASHSEED=" + cmp.Or(os.Getenv("PYTHONHASHSEED"), "0")},
		preamble: pythonPreamble(),
		notFound: "install Python 3.9 or later, or name an interpreter with --python or CARCTL_PYTHON",
	}
}

var pythonPreamble = sync.OnceValue(func() []byte {
	boot, _ := pythonFiles.ReadFile("python/boot.py") // embedded
	sources, _ := json.Marshal(clientFiles())         // only strings
	return fmt.Appendf(nil, "%d\n%s%s\n", len(boot), boot, sources)
})

func clientFiles() map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(pythonFiles, "python/carctl/*") // embedded
	for _, name := range names {
		text, _ := pythonFiles.ReadFile(name)
		files[path.Base(name)] = string(text)
	}
	return files
}

// WriteClient puts the carctl package in a folder, for an editor or a type checker to read.
func WriteClient(folder string) error {
	folder = filepath.Join(folder, "carctl")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for name, text := range clientFiles() {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
