//go:build system && linux

package netns

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/processtest"
)

// process runs on a machine until the test ends.
type process struct {
	t       testing.TB
	cmd     *exec.Cmd
	started time.Time
	exited  chan struct{}
	output  processtest.Output // of both streams
}

// carctl starts the binary with the car's secret, and a home of its own.
func (m *machine) carctl(args ...string) *process {
	return m.start([]string{"CARCTL_TOKEN=" + secret}, binary, args...)
}

func (m *machine) start(env []string, program string, args ...string) *process {
	p := &process{t: m.t, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Dir = m.t.TempDir()
	p.cmd.Env = append([]string{"CARCTL_HOME=" + p.cmd.Dir, "PATH=" + os.Getenv("PATH")}, env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.cmd.WaitDelay = time.Second
	p.started = time.Now()
	m.inside(func() { must(m.t, p.cmd.Start()) })
	go func() { _ = p.cmd.Wait(); close(p.exited) }()
	m.t.Cleanup(func() {
		if p.kill(); m.t.Failed() {
			text := p.text()
			m.t.Logf("on %s, %s:\n%s", m.name, p.cmd, text[max(0, len(text)-4000):])
		}
	})
	return p
}

func (p *process) text() string { return p.output.String() }

// awaitLine waits for a line that holds all these parts.
func (p *process) awaitLine(parts ...string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("a line says %q", parts), func() bool { return hasLine(p.text(), parts...) })
}

func hasLine(text string, parts ...string) bool {
lines:
	for line := range strings.Lines(text) {
		for _, part := range parts {
			if !strings.Contains(line, part) {
				continue lines
			}
		}
		return true
	}
	return false
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(s))
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended by itself
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) exitCode() int {
	p.t.Helper()
	eventually(p.t, "it has exited", p.hasExited)
	return p.cmd.ProcessState.ExitCode()
}

// interrupt is Ctrl-C, which must end the process well.
func (p *process) interrupt() {
	p.t.Helper()
	p.signal(syscall.SIGINT)
	if code := p.exitCode(); code != 0 {
		p.t.Fatalf("exit status %d after an interrupt", code)
	}
}

// forget drops what it has printed so far.
func (p *process) forget() { p.output.Reset() }

func (p *process) openFiles() int {
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid))
	must(p.t, err)
	return len(files)
}
