package binary

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
)

var ourModule = regexp.MustCompile(`(?m)^module github\.com/carctl/carctl\s*$`)

// Checkout returns carctl's source tree, if one of the folders lies within it.
func Checkout(folders ...string) (string, bool) {
	for _, folder := range folders {
		folder, _ = filepath.Abs(folder)
		for below := ""; folder != below; below, folder = folder, filepath.Dir(folder) {
			if text, _ := os.ReadFile(filepath.Join(folder, "go.mod")); ourModule.Match(text) {
				return folder, true
			}
		}
	}
	return "", false
}

// sourceFolder leads a program from `go install` back to its clone.
func sourceFolder() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(file)
}

// Build compiles a checkout. An empty version leaves the one that Go derives from git.
func (t Target) Build(ctx context.Context, checkout, version string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "carctl-build")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	out := filepath.Join(scratch, t.FileName())
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w -X main.version="+version, "-o", out, "./cmd/carctl")
	build.Dir = checkout
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.OS, "GOARCH="+t.Arch, "GOARM=6")
	if said, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building carctl for %v needs Go and a checkout that compiles: %w\n%s", t, err, said)
	}
	return os.ReadFile(out)
}
