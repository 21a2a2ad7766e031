package guard

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"
)

// process is one life of the guard process, seen from the main one.
type process struct {
	cmd   *exec.Cmd
	input io.WriteCloser
	ended chan struct{} // closed when its output closes

	plansOwed  atomic.Int32 // plans that it has been sent, and has yet to acknowledge
	watching   atomic.Bool  // it has acknowledged a beat, and so expects the next
	unanswered atomic.Int32 // beats since its last answer
	answered   atomic.Int64 // a count, for noticing progress
}

// launch calls onEnd, on another goroutine, as soon as the process hangs up.
func launch(command []string, encodedPlan []byte, onEnd func()) (*process, error) {
	cmd := exec.Command(command[0], append(command[1:len(command):len(command)], strconv.Itoa(os.Getpid()))...)
	cmd.Stderr = os.Stderr
	detach(cmd)
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, input: input, ended: make(chan struct{})}
	go func() {
		p.listen(output)
		close(p.ended)
		onEnd()
	}()
	p.sendPlan(encodedPlan)
	return p, nil
}

func (p *process) sendPlan(encoded []byte) {
	p.plansOwed.Add(1)
	_, _ = fmt.Fprintf(p.input, "%c%s\n", sayPlan, encoded) // a failure shows as its end
}

func (p *process) planned() bool { return p.plansOwed.Load() == 0 }

func (p *process) listen(output io.Reader) {
	var answer [1]byte
	for {
		if _, err := output.Read(answer[:]); err != nil {
			return
		}
		p.unanswered.Store(0)
		p.answered.Add(1)
		p.watching.Store(answer[0] == sayBeat || answer[0] == sayFailing)
		if answer[0] == sayPlan {
			p.plansOwed.Add(-1)
		}
	}
}

// maxUnanswered is far below what a pipe holds, so that a write never blocks.
const maxUnanswered = 100

func (p *process) say(letter byte) {
	if p != nil && p.planned() && p.unanswered.Add(1) <= maxUnanswered {
		_, _ = p.input.Write([]byte{letter, '\n'}) // a failure shows as its end
	}
}

// kill must come before the pipe closes, which the guard would take for this process's death.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may be dead already
	_ = p.cmd.Wait()
}

func (p *process) quit() {
	_, _ = p.input.Write([]byte{sayQuit, '\n'})
	select {
	case <-p.ended:
	case <-time.After(time.Second):
	}
	p.kill()
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}
