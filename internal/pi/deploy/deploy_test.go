//go:build unix

package deploy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/pitest"
)

// fakeCar runs the remote commands here, in a scratch folder, and stops short of the update itself.
func fakeCar(t *testing.T, update string) string {
	return pitest.Fake(t, map[string]string{
		"ssh": `while [ "$1" != -- ]; do shift; done
			printf %s "$2" >destination
			echo "a login's greeting"
			exec sh -c "$(printf %s "$3" | sed 's|/usr/bin/carctl|installed|; s|/var/tmp|'"$PWD"'|; s|$sudo sh|update|')"`,
		"installed": "",
		"dpkg":      "echo armhf",
		"update":    update,
	})
}

func run(t *testing.T, buildFailure error) (string, error) {
	var said strings.Builder
	err := Run(t.Context(), Options{Destination: "-o owner@buggy", Progress: &said, Program: func(t binary.Target) ([]byte, error) {
		return []byte("carctl for " + t.Debian), buildFailure
	}})
	return said.String(), err
}

func wantTidy(t *testing.T, car string) {
	if left, _ := filepath.Glob(filepath.Join(car, "carctl-update.*")); left != nil {
		t.Errorf("left %v", left)
	}
}

func TestTheCarGetsTheProgramForItsSystem(t *testing.T) {
	car := fakeCar(t, `test -s "$1" && test -x "${1%/*}/system/usr/bin/carctl" && cat "${1%/*}/system/usr/bin/carctl"`)
	said, err := run(t, nil)
	destination, _ := os.ReadFile(filepath.Join(car, "destination"))
	if err != nil || !strings.HasSuffix(said, "carctl for armhf") || string(destination) != "-o owner@buggy" {
		t.Errorf("got %q from %q, %v", said, destination, err)
	}
	wantTidy(t, car)
}

func TestFailuresAreToldApart(t *testing.T) {
	for _, c := range []struct {
		update string
		build  error
		want   string
	}{
		{"exit 1", nil, "was not updated"},
		{"exit 255", nil, "link to the car was lost"},
		{"", errors.New("no compiler"), "no compiler"},
	} {
		car := fakeCar(t, c.update)
		if _, err := run(t, c.build); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		wantTidy(t, car)
	}
	pitest.Must(t, os.Remove(filepath.Join(fakeCar(t, ""), "installed")))
	if _, err := run(t, nil); err == nil || !strings.Contains(err.Error(), "did not reach the car") {
		t.Errorf("got %v", err)
	}
}
