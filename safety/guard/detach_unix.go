//go:build unix

package guard

import (
	"os/exec"
	"syscall"
)

// detach keeps Ctrl-C, Ctrl-Z and a terminal's hang-up from reaching both processes at once.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
