//go:build system && linux

package netns

import (
	"os"
	"path/filepath"
)

const (
	dbusConfig = `<busconfig>
  <listen>unix:abstract=avahi</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`
	// An abstract socket belongs to its network namespace, so each host has its own.
	dbusAddress = "DBUS_SYSTEM_BUS_ADDRESS=unix:abstract=avahi"

	avahiConfig = "[server]\nuse-ipv6=no\n[publish]\npublish-workstation=no\n"
)

// startAvahi runs the mDNS daemon of Raspberry Pi OS and most Linux laptops, with a D-Bus and a /run of its own.
func (h *host) startAvahi() *process {
	file := func(text string) string {
		path := filepath.Join(h.t.TempDir(), "config")
		must(h.t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	h.start(nil, "dbus-daemon", "--nofork", "--print-address", "--config-file", file(dbusConfig)).awaitLine("unix:")
	daemon := h.start([]string{dbusAddress}, "unshare", "--mount", "sh", "-c",
		`mount -t tmpfs tmpfs /run && exec avahi-daemon --no-drop-root --no-chroot --no-rlimits --file "$0"`, file(avahiConfig))
	daemon.awaitLine("Network interface enumeration completed")
	return daemon
}

// avahiBrowse prints a line as a service comes (+), is resolved (=) and goes (-).
func (h *host) avahiBrowse() *process {
	return h.start([]string{dbusAddress}, "avahi-browse", "--resolve", "--parsable", "_carctl._tcp")
}
