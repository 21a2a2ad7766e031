package binary

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/pi/pitest"
)

func TestAGivenProgramMustSuitTheCar(t *testing.T) {
	arm64 := pitest.Program(t, elf.EM_AARCH64)
	if program, err := Find(t.Context(), ARM64, arm64, io.Discard); err != nil || len(program) == 0 {
		t.Fatalf("got %d bytes, %v", len(program), err)
	}
	for path, want := range map[string]string{arm64: "built for EM_AARCH64", "binary.go": "no whole Linux program", ".": "is no file"} {
		if _, err := Find(t.Context(), ARMv6, path, io.Discard); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "carctl-linux-armv6") {
			t.Errorf("%s: got %v, want %q and the right file's name", path, err, want)
		}
	}
}

func TestAReleasesProgramIsFoundBesideThisOne(t *testing.T) {
	self, err := os.Executable()
	pitest.Must(t, err)
	want, err := os.ReadFile(pitest.Program(t, elf.EM_AARCH64))
	pitest.Must(t, err)
	beside := filepath.Join(filepath.Dir(self), "carctl-linux-arm64")
	pitest.Must(t, os.WriteFile(beside, want, 0o644))
	defer os.Remove(beside)
	if got, err := Find(t.Context(), ARM64, "", io.Discard); err != nil || string(got) != string(want) {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
}

func TestOnlyCarctlsOwnTreeIsACheckout(t *testing.T) {
	other := t.TempDir()
	pitest.Must(t, os.WriteFile(filepath.Join(other, "go.mod"), []byte("module github.com/carctl/carctl/bench\n"), 0o644))
	want, _ := filepath.Abs("../../..")
	if got, _ := Checkout(other, "."); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
