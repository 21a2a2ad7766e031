package doctor

import (
	"os/exec"
	"syscall"
)

// tether ends the car when this process dies. In a group of its own, the car
// is not frozen along with this process by Ctrl-Z, and so still stops.
func tether(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

func (s *subject) freeze() error { return s.command.Process.Signal(syscall.SIGSTOP) }

// signalGroup does not reach the guard, which has a session of its own.
func (s *subject) signalGroup(signal syscall.Signal) {
	_ = syscall.Kill(-s.command.Process.Pid, signal)
}
