// Package binary finds or builds the carctl that a Pi runs.
package binary

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Target is a system for which carctl is built.
type Target struct {
	OS, Arch string // as Go names them
	Debian   string // the architecture as dpkg names it, for a system that can be a car
	machine  elf.Machine
}

// The systems that can be a car.
var (
	ARM64 = Target{"linux", "arm64", "arm64", elf.EM_AARCH64}
	ARMv6 = Target{"linux", "arm", "armhf", elf.EM_ARM}
	AMD64 = Target{"linux", "amd64", "amd64", elf.EM_X86_64}
)

// ForDebian returns the target of an architecture that dpkg names.
func ForDebian(arch string) (Target, error) {
	for _, t := range []Target{ARM64, ARMv6, AMD64} {
		if t.Debian == arch {
			return t, nil
		}
	}
	return Target{}, fmt.Errorf("carctl is not built for the architecture %q", arch)
}

func (t Target) String() string {
	if t == ARMv6 {
		return "linux-armv6"
	}
	return t.OS + "-" + t.Arch
}

// FileName is what a release calls the target's binary, beside a laptop's own.
func (t Target) FileName() string { return "carctl-" + t.String() }

// maxBytes is several times carctl's size, and less than a boot partition's.
const maxBytes = 256 << 20

// Find returns the program for a car. It takes the first of: the file given, a
// release's binary beside this one, a build of the checkout, and this program.
// It says on progress when it has to build.
func Find(ctx context.Context, t Target, given string, progress io.Writer) ([]byte, error) {
	if given != "" {
		return t.read(given)
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, err
	}
	if program, err := t.read(filepath.Join(filepath.Dir(self), t.FileName())); !errors.Is(err, os.ErrNotExist) {
		return program, err
	}
	if checkout, ok := Checkout(".", filepath.Dir(self), sourceFolder()); ok {
		_, _ = fmt.Fprintf(progress, "Building carctl for %v from %s. The first build takes a few minutes.\n", t, checkout)
		return t.Build(ctx, checkout, "")
	}
	if program, err := t.read(self); err == nil {
		return program, nil
	}
	return nil, fmt.Errorf("no carctl for %v was found: keep a release's %s beside %s, run this in a checkout, or give --binary", t, t.FileName(), self)
}

func (t Target) read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxBytes {
		return nil, fmt.Errorf("%s is no file of at most %d MiB, so it is no carctl; give %s", path, maxBytes>>20, t.FileName())
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	header, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return nil, fmt.Errorf("%s is no whole Linux program (%w); give %s", path, err, t.FileName())
	}
	if header.Machine != t.machine {
		return nil, fmt.Errorf("%s is built for %v, and the car's system needs %v; give %s", path, header.Machine, t.machine, t.FileName())
	}
	return program, nil
}
