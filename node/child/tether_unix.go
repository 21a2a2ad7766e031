//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// niceness lets this process go first when a child spins.
const niceness = 5

// tether is a shell that leads the child's process group, and kills the group
// when its input ends, as it does however this process dies. Linux's
// parent-death signal would miss grandchildren, and macOS has none.
type tether struct {
	leader *exec.Cmd
	child  *os.Process
}

func startTethered(cmd *exec.Cmd) (*tether, error) {
	t := &tether{leader: exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r _; kill -s KILL 0`)}
	t.leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := t.leader.StdinPipe(); err != nil { // the command holds it open until Wait
		return nil, err
	}
	if err := t.leader.Start(); err != nil {
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.leader.Process.Pid}
	if err := cmd.Start(); err != nil {
		t.cut()
		return nil, err
	}
	t.child = cmd.Process
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, cmd.Process.Pid, niceness) // refused if it is lower already
	return t, nil
}

func (t *tether) cut() {
	_ = syscall.Kill(-t.leader.Process.Pid, syscall.SIGKILL) // the group lasts until its leader is waited for
	if t.child != nil {
		_ = t.child.Kill() // in case it left the group
	}
	go t.leader.Wait() //nolint:errcheck // it was killed
}
