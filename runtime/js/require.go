package js

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja_nodejs/require"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSource bounds a file that a script is made of.
const maxSource = 16 << 20

func (e *engine) installRequire() {
	e.sources = map[string]string{}
	e.registry = require.NewRegistry(require.WithLoader(e.read))
	e.modules = e.registry.Enable(e.vm)
	e.fill(e.vm.GlobalObject(), members{"require": func(c goja.FunctionCall) goja.Value {
		return e.require(e.text(c.Argument(0), "the module's name"))
	}})
}

// require returns a module's exports, or throws.
func (e *engine) require(name string) goja.Value {
	exports, err := e.modules.Require(name)
	switch failure := err.(type) { //nolint:errorlint // what a script throws may wrap any of these
	case nil:
		return exports
	case *goja.Exception, *goja.InterruptedError, *goja.StackOverflowError:
		panic(err)
	case *goja.CompilerSyntaxError:
		panic(e.newError(e.builtins.syntaxError, e.syntaxError(failure)))
	case *Error:
		panic(e.newError(e.builtins.error, failure))
	}
	if errors.Is(err, require.InvalidModuleError) || errors.Is(err, require.NoSuchBuiltInModuleError) {
		err = fmt.Errorf(`cannot find the module %q: start a file's name with "./"; Node's own modules are not here, and require("carctl") has the bus and HTTP`, name)
	}
	panic(e.newError(e.builtins.error, e.located(err, e.here())))
}

// read returns a file's text as UTF-8, with the lines where they were.
func (e *engine) read(path string) ([]byte, error) {
	if filepath.Ext(path) == ".map" {
		if _, err := os.Stat(path); err != nil {
			return nil, nil // packages often name a source map that they do not ship
		}
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxSource {
		return nil, &Error{File: e.shorten(path), Err: fmt.Errorf("the file is larger than %d MiB", maxSource>>20)}
	}
	text, err := require.DefaultSourceLoader(path)
	if err != nil {
		return nil, err
	}
	if e.OnRead != nil {
		e.OnRead(path)
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(text, []byte("#!")) {
		copy(text, "//")
	}
	if filepath.Ext(path) == ".json" {
		if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			return nil, &Error{File: e.shorten(path), Line: 1 + bytes.Count(text[:bad.Offset], []byte("\n")), Err: bad}
		}
	}
	e.sources[path] = string(text)
	return text, nil
}

// cures explain syntax that other JavaScript hosts take, by the line on which parsing failed.
var cures = []struct {
	line *regexp.Regexp
	text string
}{
	{regexp.MustCompile(`(^|[;=(]|await)\s*import\b`), `import is not supported: write const { bus } = require("carctl"), or require("./file.js")`},
	{regexp.MustCompile(`(^|;)\s*export\b`), `export is not supported: write exports.name = value`},
	{regexp.MustCompile(`\bawait\s`), `if this await is outside an async function, move it into one, such as exports.start = async () => { ... }`},
}

func (e *engine) syntaxError(bad *goja.CompilerSyntaxError) *Error {
	placed := &Error{File: e.Path, Err: errors.New("SyntaxError: " + bad.Message)}
	if bad.File == nil {
		return placed
	}
	lines := strings.Split(strings.TrimRight(e.sources[bad.File.Name()], "\r\n"), "\n")
	// An unclosed bracket is noticed past the end, in the function that a module is wrapped in.
	placed.File, placed.Line = e.shorten(bad.File.Name()), bad.File.Position(bad.Offset).Line
	if placed.Line > len(lines) {
		placed.Line, placed.Err = len(lines), errors.New("SyntaxError: the file ends too soon; look for a bracket or quote that is not closed")
		return placed
	}
	for _, cure := range cures {
		if cure.line.MatchString(lines[max(placed.Line, 1)-1]) {
			placed.Err = fmt.Errorf("%w; %s", placed.Err, cure.text)
			break
		}
	}
	return placed
}
