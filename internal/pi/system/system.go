// Package system holds what carctl installs on a Pi: its services and
// permissions, and the scripts that put them in place.
package system

import (
	"embed"
	"io/fs"
	"strings"
)

// Where things are on the Pi.
const (
	// Program is the installed binary.
	Program = "/usr/bin/carctl"
	// Home is the service's CARCTL_HOME.
	Home = "/var/lib/carctl"
	// HotspotFile holds the name of the hotspot, on a car that has one.
	HotspotFile = Home + "/hotspot"
	// RuntimeFolder is the service's RUNTIME_DIRECTORY.
	RuntimeFolder = "/run/carctl"
	// Port is where the service serves the page.
	Port = 8080
)

//go:embed files
var files embed.FS

var (
	// CommonScript defines the shell functions that the other scripts call.
	//go:embed common.sh
	CommonScript string
	// InstallScript sets a Pi up from its boot partition.
	//go:embed install.sh
	InstallScript string
	// UpdateScript replaces a running version, or rolls back.
	//go:embed update.sh
	UpdateScript string
)

// Files returns everything that belongs on the Pi, by absolute path.
func Files(program []byte) map[string][]byte {
	all := map[string][]byte{Program: program}
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(files, "files", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			all[strings.TrimPrefix(path, "files")], _ = files.ReadFile(path)
		}
		return nil
	})
	return all
}

// Bundle returns a folder, by relative path, from which a script installs [Files].
func Bundle(program []byte, scriptName, script string) map[string][]byte {
	bundle := map[string][]byte{scriptName: []byte(script), "common.sh": []byte(CommonScript)}
	for path, data := range Files(program) {
		bundle["system"+path] = data
	}
	return bundle
}
