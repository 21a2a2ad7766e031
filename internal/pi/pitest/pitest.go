// Package pitest has stand-ins for a Pi's programs, for tests.
package pitest

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Program writes the header of a Linux program for a machine, and returns its path.
func Program(t testing.TB, machine elf.Machine) string {
	t.Helper()
	ident := [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), 1}
	header, err := binary.Append(nil, binary.LittleEndian, elf.Header64{Ident: ident, Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1})
	Must(t, err)
	path := filepath.Join(t.TempDir(), "carctl")
	Must(t, os.WriteFile(path, header, 0o755))
	return path
}

// Fake puts shell scripts first on PATH, by name. It returns their folder, in which they run.
func Fake(t testing.TB, scripts map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, script := range scripts {
		Must(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\ncd \"${0%/*}\" || exit\n"+script), 0o755))
	}
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	return folder
}
