// Package layout holds the rule that a folder imports only from the rows below its own.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/carctl/carctl/"

// rows runs from the top down. A package belongs to the longest folder that holds it.
var rows = [][]string{
	{"test", "examples"},
	{"internal/processtest"},
	{"internal/outputtest", "internal/bridgetest"},
	{"cmd/carctl"},
	{"laptop"},
	{"internal/pi", "internal/race", "internal/replay"},
	{"car"},
	{"ui", "sim"},
	{"autonomy", "safety", "record"},
	{"servo", "motor", "sensor"},
	{"topic", "gpio", "internal/grid"},
	{"node"},
	{"bus/bridge", "bus/cluster"},
	{"runtime", "discovery"},
	{"bus"},
	{"internal/loop", "internal/quickjson", "internal/pace", "internal/checkpoint", "internal/shareddata", "internal/seeded", "internal/tomlfile"},
}

func folderOf(t *testing.T, pkg string) (folder string, row int) {
	for folder = pkg; folder != "."; folder = path.Dir(folder) {
		if row = slices.IndexFunc(rows, func(r []string) bool { return slices.Contains(r, folder) }); row >= 0 {
			return folder, row
		}
	}
	t.Fatalf("%s has no row: add it here and to docs/architecture.md", pkg)
	return "", 0
}

// It reads the files itself, so that it covers every platform, and the test cache notices a change.
func TestImportsOnlyGoDown(t *testing.T) {
	tree := os.DirFS("../..")
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "bench" || name == "node_modules" || name != "." && strings.HasPrefix(name, ".") && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("../..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from, fromRow := folderOf(t, path.Dir(name))
		for _, spec := range file.Imports {
			if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				if to, toRow := folderOf(t, imported); to != from && toRow <= fromRow {
					t.Errorf("%s imports %s, which is not below it", name, imported)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
