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
		secret := rand.Text()
		if err = errors.Join(os.MkdirAll(home, 0o700), maybe.WriteFile(path, []byte(secret+"\n"), 0o600)); err == nil {
			return secret, nil
		}
	}
	return "", fmt.Errorf("the secret: %w; set CARCTL_HOME to a folder that you can write", err)
}
