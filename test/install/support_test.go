//go:build system

// Package install gets carctl in each way that the manual offers, and uses it far from the checkout.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const checkout = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell runs commands in a folder, with some more environment.
type shell struct {
	*testing.T
	folder string
	env    []string
}

func (s shell) command(words ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), words[0], words[1:]...)
	cmd.Dir = s.folder
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

func (s shell) run(words ...string) string {
	s.Helper()
	said, err := s.command(words...).CombinedOutput()
	if err != nil {
		s.Fatalf("%q: %v\n%s", words, err, said)
	}
	return string(said)
}

func (s shell) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.folder, name)
	must(s.T, os.MkdirAll(filepath.Dir(path), 0o777))
	must(s.T, os.WriteFile(path, []byte(text), 0o666))
}
