package node

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// Home returns the folder for the secret, settings, maps and recordings:
// CARCTL_HOME, or carctl in the user's configuration folder. It may not exist yet.
func Home() (string, error) {
	if home := os.Getenv("CARCTL_HOME"); home != "" {
		return home, nil
	}
	base, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; set CARCTL_HOME to a folder for carctl's files", err)
	}
	return filepath.Join(base, "carctl"), nil
}

// LoadSecret returns CARCTL_TOKEN, or else the secret stored in [Home], which
// it makes the first time.
func LoadSecret() (string, error) {
	if secret := strings.TrimSpace(os.Getenv("CARCTL_TOKEN")); secret != "" {
		return secret, nil
	}
	home, err := Home()
	if err != nil {
		return "", err
	}
	path := filepath.Join(home, "secret")
	stored, err := os.ReadFile(path)
	if secret := strings.TrimSpace(string(stored)); secret != "" {
		return secret, nil
	}
	// An empty file is what a power cut at the first start leaves.
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		var secret string
		if secret, err = createSecret(path); err == nil {
			return secret, nil
		}
	}
	return "", fmt.Errorf("the secret: %w; set CARCTL_HOME to a folder that you can write", err)
}

// createSecret lets the first of several processes win, since a link replaces nothing.
func createSecret(path string) (string, error) {
	secret, draft := rand.Text(), path+"."+rand.Text()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), maybe.WriteFile(draft, []byte(secret+"\n"), 0o600)); err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(draft) }()
	if os.Link(draft, path) == nil {
		return secret, nil
	}
	stored, _ := os.ReadFile(path) // there is none on a file system without links
	if first := strings.TrimSpace(string(stored)); first != "" {
		return first, nil
	}
	return secret, os.Rename(draft, path)
}
