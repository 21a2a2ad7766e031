package js_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/js"
)

func TestAFailedStartNamesFileAndLine(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"throw":            {"\n\nthrow new Error('no')", "main.js:3: Error: no"},
		"throw a string":   {"\nthrow 'no'", "main.js:2: no"},
		"reference":        {"\nmissing()", "main.js:2: ReferenceError: missing is not defined"},
		"syntax":           {"\nlet a = ;\n", "main.js:2: SyntaxError"},
		"declared twice":   {"let a\nlet a\n", "main.js:2: SyntaxError"},
		"unclosed":         {"\nfunction f() {\n", "main.js:2: SyntaxError: the file ends too soon"},
		"import":           {"\nimport { a } from 'b'\n", `import is not supported: write const { bus } = require("carctl")`},
		"dynamic import":   {"\nconst a = import('b')\n", "import is not supported"},
		"export":           {"\nexport function start() {}\n", "write exports.name = value"},
		"top-level await":  {"\nconst a = await bus.request('a')\n", "exports.start = async"},
		"async start":      {"exports.start = async () => {\nawait null\nnull.x\n}", "main.js:3: TypeError"},
		"forgotten await":  {"\nbus.request('nobody')\nexports.start = () => new Promise(() => {})", "main.js:2: nobody: bus: no handlers"},
		"rejected at once": {"(async () => {\nthrow new RangeError('no') })()", "main.js:2: unhandled rejection: RangeError: no"},
		"in a module":      {"require('./lib/throws')", filepath.Join("lib", "throws.js") + ":2: Error: inner"},
		"module's syntax":  {"require('./lib/bad.js')", "bad.js:3: SyntaxError"},
		"bad JSON":         {"require('./lib/bad.json')", "bad.json:2: invalid character"},
		"no module":        {"\nrequire('fs')", `main.js:2: cannot find the module "fs"`},
		"wrong argument":   {"\nbus.consumer('a')", "main.js:2: TypeError: the handler must be a function"},
		"misspelt option":  {"\nbus.request('a', 1, {timeOut: 1})", `main.js:2: TypeError: there is no option "timeOut"`},
		"NaN":              {"\nbus.send('a', {steer: 0/0})", "main.js:2: TypeError: steer is NaN"},
		"cycle":            {"const a = {}; a.a = a\nbus.send('a', a)", "main.js:2: TypeError: the body contains itself"},
		"sparse array":     {"bus.send('a', new Array(4e9))", "more than 4194304 values"},
		"Map":              {"bus.send('a', new Map())", "a Map or a Set"},
		"Set":              {"bus.send('a', new Set([1]))", "a Map or a Set"},
		"promise":          {"bus.send('a', {x: Promise.resolve()})", "x is a promise: await it first"},
		"huge string":      {"\n'x'.repeat(2 ** 29)", "main.js:2: RangeError: that needs more than 256 MiB"},
		"huge array":       {"\nnew Array(2e7).fill(0)", "main.js:2: RangeError: that needs more"},
		"huge buffer":      {"\nnew Float64Array(4e7)", "main.js:2: RangeError: that needs more"},
		"cannot be shown":  {"\nthrow {toJSON() { throw 1 }, toString() { throw 2 }}", "main.js:2: a value that cannot be shown"},
	} {
		t.Run(name, func(t *testing.T) {
			h := lockstep(t)
			h.write("lib/throws.js", "\nthrow new Error('inner')")
			h.write("lib/bad.js", "\n\n)\n\n")
			h.write("lib/bad.json", "{\n'a': 1}")
			_, err := h.try(c.script)
			wantError(t, err, c.want)
			wantError(t, next(h, h.errors), c.want)
			if _, placed := errors.AsType[*js.Error](err); !placed || len(h.errors) > 0 {
				t.Errorf("got a %T and %d more errors, want one js.Error", err, len(h.errors))
			}
		})
	}
}

func TestAScriptCarriesOnAfterAnError(t *testing.T) {
	h := lockstep(t)
	h.run(`bus.consumer("sync", () => {
		throw new Error("two") })
		bus.consumer("async", async () => { await new Promise((done) => setTimeout(done, 5))
			undefined.four })
		bus.consumer("chain", (m) => { m.reply(); Promise.resolve().then(() => {
			throw new Error("six") }) })
		bus.consumer("plain", (m) => { m.reply(); Promise.reject("seven") })
		bus.consumer("timer", (m) => { m.reply(); setTimeout(() => eight(), 1) })
		bus.consumer("caught", async (m) => { const p = Promise.reject(1); await null; await p.catch(() => m.reply("fine")) })`)
	for _, c := range []struct {
		address, want string
		fails         bool
	}{
		{"sync", "main.js:2: Error: two", true},
		{"async", "main.js:4: TypeError", true},
		{"chain", "main.js:6: unhandled rejection: Error: six", false},
		{"plain", "main.js:7: unhandled rejection: seven", false},
		{"timer", "main.js:8: ReferenceError", false},
	} {
		if _, err := h.ask(c.address, nil); errors.Is(err, bus.ErrRecipient) != c.fails {
			t.Errorf("%s answered %v", c.address, err)
		}
		wantError(t, next(h, h.errors), c.want)
	}
	if got, err := h.ask("caught", nil); got != `"fine"` || len(h.errors) > 0 {
		t.Errorf("got %s, %v and %d errors", got, err, len(h.errors))
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const script = "#!/usr/bin/env -S carctl run\n// é\nthrow new Error(require('./word.json').word + `\n`.length) // no newline"
	utf16 := func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	}
	for name, save := range map[string]func(string) string{
		"plain":  strings.Clone,
		"BOM":    func(s string) string { return "\uFEFF" + s },
		"CRLF":   func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": utf16,
		"map": func(s string) string {
			return strings.Replace(s, "// no newline", "\n//# sourceMappingURL=gone.js.map", 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := lockstep(t)
			h.write("word.json", save("{\n\"word\": \"café\"}"))
			_, err := h.deployFile(h.write("main.js", save(script)), runtime.Spec{})
			wantError(t, err, "main.js:3: Error: café1")
		})
	}
}

func TestEndlessScriptsAreInterrupted(t *testing.T) {
	for name, endless := range map[string]string{
		"loop":               "let n = 0; while (n >= 0) n = Math.abs(n)",
		"catching":           "Date.now(); for (;;) { try { for (;;) {} } catch {} finally { continue } }",
		"promises":           "const again = () => { Promise.resolve().then(again) }; again()",
		"await":              "return (async () => { for (;;) await null })()",
		"recursion":          "const f = () => { try { f() } catch { f() } }; f()",
		"built-in recursion": "const f = () => [1].forEach(f); f()",
		"async recursion":    "const f = async () => { await f() }; return f()",
		"getter in a body":   "bus.send('a', { get x() { for (;;) {} } })",
		"in console":         "for (;;) console.debug({ toJSON() { for (;;) {} } })",
		"in what is thrown":  "throw { toJSON() { for (;;) {} } }",
		"in a module":        "for (;;) try { require('./spin') } catch {}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := lockstep(t)
			h.options.Limit = 300 * time.Millisecond
			if strings.Contains(name, "recursion") {
				h.options.Limit = patience // the depth must end it
			}
			h.write("spin.js", "\nDate.now(); for (;;) {}")
			d := h.run("bus.consumer('go', () => {\n" + endless + " })")
			_, err := h.ask("go", nil)
			wantError(t, err, ".js:2: the script was interrupted")
			h.Advance(time.Second)
			if !errors.Is(d.Err(), js.ErrInterrupted) || len(h.errors) != 1 {
				t.Errorf("the deployment ended with %v, after %d errors", d.Err(), len(h.errors))
			}
		})
	}
}
