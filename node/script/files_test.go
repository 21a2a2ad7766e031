package script

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFilesFollowsImportsAndRequires(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"pilot.py":          "\ufeffimport os, helper as h\r\nfrom track.corners import (\n  apex,\n  exits)\ndef f():\n    import late  # soon\n",
		"helper.py":         "import pilot",
		"late.py":           "",
		"track/__init__.py": "",
		"track/corners.py":  "from . import maths\nfrom ..top import x",
		"track/maths.py":    "",
		"top.py":            "",
		"main.js":           `require("carctl").deploy("job.py"); require('./lib'); require("./gains.json")`,
		"lib/index.js":      "require(`../util`)",
		"util.js":           "", "gains.json": "", "job.py": "import late", "unused.js": "", "unused.py": "",
	} {
		write(t, filepath.Join(folder, name), text)
	}
	for script, want := range map[string]string{
		"pilot.py": "helper.py late.py pilot.py top.py track/__init__.py track/corners.py track/maths.py",
		"main.js":  "gains.json job.py late.py lib/index.js main.js util.js",
	} {
		var found []string
		for _, path := range Files(filepath.Join(folder, script)) {
			if _, err := os.Stat(path); err == nil {
				found = append(found, filepath.ToSlash(path[len(folder)+1:]))
			}
		}
		if slices.Sort(found); strings.Join(found, " ") != want {
			t.Errorf("%s: got %v", script, found)
		}
	}
}

func FuzzImports(f *testing.F) {
	f.Add("from ..a.b import (c,\n d)\nimport e.f as g; require('./h')")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range append(imports(text, folder, folder), requires(text, folder)...) {
			if !filepath.IsAbs(path) {
				t.Errorf("%q is relative", path)
			}
		}
	})
}
