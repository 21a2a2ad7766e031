//go:build !linux

package doctor

import (
	"errors"
	"os/exec"
	"syscall"
)

// Only Linux has outputs, so no test gets this far.

func tether(*exec.Cmd)                        {}
func (*subject) freeze() error                { return errors.ErrUnsupported }
func (s *subject) signalGroup(syscall.Signal) { _ = s.kill() }
