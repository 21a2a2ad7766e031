// Faulty stands for a new version of carctl. It is the real one, but for the fault that its last byte names.
package main

import (
	"os"
	"slices"
	"syscall"
)

const realProgram = "/opt/carctl"

func main() {
	self, _ := os.ReadFile("/proc/self/exe")
	command := append([]string{realProgram}, os.Args[1:]...)
	switch fault := self[len(self)-1]; {
	case fault == 'r' && slices.Contains(command, "check"): // rejects car.toml
		os.Exit(1)
	case fault == 'd' && slices.Contains(command, "drive"): // changes the settings, comes up, and dies
		script := `echo '# changed' >>car.toml; : >new.toml; (/bin/sleep 2; kill -KILL $$) & exec "$0" "$@"`
		command = append([]string{"/bin/sh", "-c", script}, command...)
	}
	panic(syscall.Exec(command[0], command, os.Environ()))
}
