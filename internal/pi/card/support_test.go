package card

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/pitest"
)

const testKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f it's $(a) `b` é"

type testCard struct {
	*testing.T
	folder string
}

// newCard copies a card as Imager leaves it, and starts with a laptop that knows no car.
func newCard(t *testing.T, kind string) testCard {
	t.Setenv("CARCTL_HOME", t.TempDir())
	c := testCard{t, t.TempDir()}
	pitest.Must(t, os.CopyFS(c.folder, os.DirFS(filepath.Join("testdata", kind))))
	return c
}

func (c testCard) files() map[string]string {
	files := map[string]string{}
	pitest.Must(c, fs.WalkDir(os.DirFS(c.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(c.folder, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

func (c testCard) write(name, text string) {
	pitest.Must(c, os.WriteFile(filepath.Join(c.folder, name), []byte(text), 0o644))
}

func (c testCard) try(o Options) (Result, error) {
	o.Program = func(t binary.Target) ([]byte, error) { return []byte("carctl for " + t.Debian), nil }
	return Flash(c.folder, o)
}

// flash also checks that a second run changes nothing.
func (c testCard) flash(o Options) Result {
	c.Helper()
	result, err := c.try(o)
	pitest.Must(c, err)
	files := c.files()
	o.NewSecret = false
	for _, o := range []Options{o, {}} {
		if again, err := c.try(o); err != nil || again.Changed != nil || again.Car != result.Car || !maps.Equal(files, c.files()) {
			c.Fatalf("a second run changed %v: %v", again.Changed, err)
		}
	}
	return result
}

func (c testCard) refuses(o Options, want string) {
	c.Helper()
	before := c.files()
	if _, err := c.try(o); err == nil || !strings.Contains(err.Error(), want) {
		c.Errorf("got %v, want %q", err, want)
	}
	if remembered, _ := os.ReadDir(os.Getenv("CARCTL_HOME")); !maps.Equal(before, c.files()) || len(remembered) > 0 {
		c.Errorf("the refusal %q changed something", want)
	}
}

func (c testCard) wantIn(name, want string) {
	c.Helper()
	if got := c.files()[name]; !strings.Contains(got, want) {
		c.Errorf("%s lacks %q:\n%s", name, want, got)
	}
}

// boot does to the card what the Pi and the installer do.
func (c testCard) boot() {
	for _, name := range []string{onceFolder, pendingFile, firstRunFile} {
		pitest.Must(c, os.RemoveAll(filepath.Join(c.folder, name)))
	}
	c.write(installedFile, "")
	c.write(cmdlineFile, "root=PARTUUID=5e6f7a8b-02 rootwait\n")
}
