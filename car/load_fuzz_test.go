package car

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// A file is refused with its line, or else gives a motor that can be stopped.
func FuzzCarTOML(f *testing.F) {
	kits, _ := filepath.Glob("kit/*.toml")
	for _, kit := range kits {
		text, err := os.ReadFile(kit)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
		f.Add(append(text, "\n[chassis]\nwheelbase = nan\n[pilots.gap]\nmargin = 0.2\n[record]\nstops = 3\n"...))
	}
	blamed := regexp.MustCompile(`^car\.toml:\d+:`)
	f.Fuzz(func(t *testing.T, text []byte) {
		switch c, err := Parse(fileName, text); {
		case err != nil && !blamed.MatchString(err.Error()):
			t.Errorf("no line in %q", err)
		case err == nil && len(c.Throttle.Stop()) == 0:
			t.Errorf("no stop for %+v", c.Throttle)
		}
	})
}
