package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/system"
)

const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

// maintainerScripts are by nfpm's names. Settings and the secret outlive the package, even a purged one.
var maintainerScripts = map[string]string{
	// Refusing here leaves the old version installed and running.
	"preinstall": `if systemd_runs && systemctl --quiet is-active carctl.service; then
	/usr/bin/carctl service hold -- systemctl stop carctl.service
fi`,
	"postinstall": `enable_services
if systemd_runs; then
	modprobe i2c-dev || true
	systemctl daemon-reload
	systemctl --no-block start carctl.service
fi`,
	"preremove": `if [ "$1" = remove ]; then
	if systemd_runs; then systemctl stop carctl.service; fi
	systemctl --quiet disable carctl.service carctl-halt.service carctl-setup.service
fi`,
	"postremove": `if systemd_runs; then systemctl daemon-reload; fi`,
}

// extras come from the checkout, by where they are installed.
var extras = map[string]string{
	"/usr/share/doc/carctl/copyright":                  "LICENSE",
	"/usr/share/bash-completion/completions/carctl":    "cmd/carctl/completions/carctl.bash",
	"/usr/share/zsh/vendor-completions/_carctl":        "cmd/carctl/completions/carctl.zsh",
	"/usr/share/fish/vendor_completions.d/carctl.fish": "cmd/carctl/completions/carctl.fish",
}

func debianPackage(checkout, version string, t binary.Target, program []byte) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "carctl-deb")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	staged := 0
	stage := func(data []byte) string {
		staged++
		path := filepath.Join(scratch, fmt.Sprint(staged))
		err = errors.Join(err, os.WriteFile(path, data, 0o644))
		return path
	}

	var contents []any
	add := func(source, path string, mode int64) {
		contents = append(contents, map[string]any{"src": source, "dst": path, "file_info": map[string]any{"mode": mode}})
	}
	for path, data := range system.Files(program) {
		add(stage(data), path, system.Mode(path))
	}
	for path, source := range extras {
		add(filepath.Join(checkout, source), path, 0o644)
	}
	scripts := map[string]string{}
	for name, body := range maintainerScripts {
		scripts[name] = stage([]byte("#!/bin/sh\nset -e\n" + system.CommonScript + "\n" + body + "\n"))
	}
	recipe, _ := json.Marshal(map[string]any{ // which is YAML too
		"name": "carctl", "version": version, "arch": t.Debian, "section": "electronics", "priority": "optional",
		"maintainer":  "The carctl project",
		"description": "Drive an RC car from a browser\nThe carctl program, and the service that runs it on a Raspberry Pi.",
		"depends":     []string{"systemd"},
		"recommends":  []string{"network-manager", "polkitd", "avahi-daemon"},
		"contents":    contents, "scripts": scripts,
	})
	out := filepath.Join(scratch, "carctl.deb")
	pack := exec.Command("go", "run", nfpm, "package", "--config", stage(recipe), "--target", out)
	if err != nil {
		return nil, err
	}
	if said, err := pack.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("nfpm: %w\n%s", err, said)
	}
	return os.ReadFile(out)
}
