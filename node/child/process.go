package child

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/bus/bridge"
)

// Process is a running program that cannot outlive this one, nor can those that
// it starts. Writing feeds its standard input, and reading takes its standard output.
type Process struct {
	stdin, stdout *os.File
	preamble      sync.Once
	options       Options
	output        *output
	exited        chan struct{}
	state         *os.ProcessState // set once it has exited

	mu     sync.Mutex
	tether *tether // nil once cut
	killed error
}

// Start runs a program at a lower priority than this one's, and logs its standard error.
func Start(o Options, log *slog.Logger) (*Process, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("a child process needs a command")
	}
	p := &Process{options: o, output: &output{log: log}, exited: make(chan struct{})}
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = o.Dir, p.output, 200*time.Millisecond
	cmd.Env = append(cmd.Environ(), o.Env...)
	// Not the command's own pipes, which Wait would close with last words still in them.
	theirIn, ourIn, errIn := os.Pipe()
	ourOut, theirOut, errOut := os.Pipe()
	defer theirIn.Close()
	defer theirOut.Close()
	cmd.Stdin, cmd.Stdout, p.stdin, p.stdout = theirIn, theirOut, ourIn, ourOut
	err := cmp.Or(errIn, errOut)
	if err == nil {
		p.tether, err = startTethered(cmd)
	}
	if err != nil {
		_ = p.Close()
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w; %s", err, cmp.Or(o.notFound, "install it, or give its full path"))
		}
		return nil, fmt.Errorf("cannot run %s: %w", o.Command[0], err)
	}
	go func() {
		_ = cmd.Wait() // the state says it all
		p.state = cmd.ProcessState
		p.output.flush()
		p.Kill(nil) // what it left behind could hold its pipes open
		close(p.exited)
	}()
	return p, nil
}

func (p *Process) Read(data []byte) (int, error) { return p.stdout.Read(data) }

// Write never fails: a program that has stopped reading is heard out, and the end of its output tells that it has gone.
func (p *Process) Write(data []byte) (int, error) {
	p.preamble.Do(func() { _, _ = p.stdin.Write(p.options.preamble) })
	_, _ = p.stdin.Write(data)
	return len(data), nil
}

// Close closes the program's standard input and output. Call [Process.End] too.
func (p *Process) Close() error { return errors.Join(p.stdin.Close(), p.stdout.Close()) }

// Kill ends the program and those that it started, and does not wait. The first reason given is kept.
func (p *Process) Kill(reason error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tether != nil {
		p.tether.cut()
		p.tether, p.killed = nil, reason
	}
}

// End is for when the conversation is over, with the error that ended it. If
// that is the end of the program's output, it has a moment to exit by itself.
func (p *Process) End(cause error) *Exit {
	var fault error // told even if it has exited meanwhile
	if _, garbled := errors.AsType[*bridge.FrameError](cause); garbled {
		fault = fmt.Errorf("%w; standard output is for frames, so print to standard error", cause)
	}
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errors.New("it closed its standard output")
		select {
		case <-p.exited:
		case <-time.After(stopGrace):
		}
	}
	p.Kill(cause)
	<-p.exited
	_ = p.Close() // perhaps for the second time
	return &Exit{Program: filepath.Base(p.options.Command[0]), State: p.state, Killed: cmp.Or(fault, p.killed), Output: p.output.latest()}
}

// Exit is how a process ended.
type Exit struct {
	Program string
	State   *os.ProcessState
	Killed  error    // why it was killed, if it was
	Output  []string // the last lines of its standard error, where a traceback would be
}

// Clean reports whether it exited by itself, with status 0.
func (e *Exit) Clean() bool { return e.State != nil && e.State.Success() }

// Summary says in one line how it ended.
func (e *Exit) Summary() string {
	if e.Killed != nil {
		return fmt.Sprintf("%s was ended: %v", e.Program, e.Killed)
	}
	return fmt.Sprintf("%s ended (%v)", e.Program, e.State)
}

func (e *Exit) Error() string { return strings.Join(append([]string{e.Summary()}, e.Output...), "\n") }
