//go:build !unix

package guard

import "os/exec"

// detach has nothing to do: there are no real outputs to guard on these systems.
func detach(*exec.Cmd) {}
