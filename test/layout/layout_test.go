// Package layout holds the rule that a folder imports only from the rows below its own.
package layout

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/carctl/carctl/"

// rows runs from the top down. A package belongs to the longest folder that holds it.
var rows = [][]string{
	{"test", "examples", "internal/outputtest", "internal/bridgetest"},
	{"cmd/carctl"},
	{"internal/pi", "internal/race"},
	{"car"},
	{"ui", "sim"},
	{"autonomy", "safety"},
	{"servo", "motor", "sensor"},
	{"topic", "gpio", "internal/grid", "internal/tomlfile"},
	{"node"},
	{"bus/bridge"},
	{"runtime"},
	{"bus"},
	{"internal/loop", "internal/shareddata"},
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

func TestImportsOnlyGoDown(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = "../.."
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		names := strings.Fields(line)
		importer := strings.TrimPrefix(names[0], module)
		from, fromRow := folderOf(t, importer)
		for _, name := range names[1:] {
			if imported, ours := strings.CutPrefix(name, module); ours {
				if to, toRow := folderOf(t, imported); to != from && toRow <= fromRow {
					t.Errorf("%s imports %s, which is not below it", importer, imported)
				}
			}
		}
	}
}
