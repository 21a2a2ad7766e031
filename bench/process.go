package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const secret = "bench-secret"

// process is a contender's program. Most speak the line protocol of ./peer.
type process struct {
	name   string
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *os.File
	lines  *bufio.Scanner
	log    string
	sysfs  string
	stop   func()
}

// launch gives the program a home and PWM files of its own.
func (r *run) launch(name string, command ...string) *process {
	home := got(os.MkdirTemp(r.folder, ""))
	p := &process{name: name, cmd: exec.Command(command[0], command[1:]...), log: home + "/log", sysfs: makeSysfs(home)}
	log := got(os.Create(p.log))
	defer log.Close()
	output, theirs, err := os.Pipe()
	must(err)
	defer theirs.Close()
	p.output, p.lines, p.input = output, bufio.NewScanner(output), got(p.cmd.StdinPipe())
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = home, theirs, log
	p.cmd.Env = append(os.Environ(), "CARCTL_HOME="+home, "CARCTL_TOKEN="+secret, "CARCTL_SYSFS="+p.sysfs)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(p.cmd.Start())
	p.stop = sync.OnceFunc(func() {
		_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		p.end(time.Second)
	})
	r.atEnd(p.stop)
	return p
}

// end closes the program's input, and kills it if it is still there after so long.
func (p *process) end(grace time.Duration) {
	p.input.Close()
	defer time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() }).Stop()
	_ = p.cmd.Wait() // it has done its work, however it ends
	p.output.Close()
}

func (p *process) signal(s syscall.Signal) { must(p.cmd.Process.Signal(s)) }

func (p *process) line(within time.Duration) string {
	must(p.output.SetReadDeadline(time.Now().Add(within)))
	if !p.lines.Scan() {
		panic(fmt.Sprintf("%s fell silent: %v\n%s", p.name, p.cmd.Args, got(os.ReadFile(p.log))))
	}
	return p.lines.Text()
}

var loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// address waits until the program says where it listens.
func (p *process) address() string {
	for {
		if address := loopbackAddress.FindString(p.line(patience)); address != "" {
			return address
		}
	}
}

func (p *process) ready() *process {
	p.line(patience)
	return p
}

func (p *process) ask(trial string, length time.Duration) float64 {
	got(fmt.Fprintln(p.input, trial, length.Nanoseconds()))
	return got(strconv.ParseFloat(p.line(length+patience), 64))
}

// askEach makes entrants of programs that time themselves.
func askEach(trial string, programs []*process) (entrants []entrant) {
	for _, p := range programs {
		entrants = append(entrants, entrant{p.name, func(length time.Duration) []float64 { return []float64{p.ask(trial, length)} }})
	}
	return entrants
}

// memory returns the resident bytes, and those of them that no file backs.
func (p *process) memory() (resident, private float64) {
	var size, shared float64
	got(fmt.Sscan(string(got(os.ReadFile(fmt.Sprintf("/proc/%d/statm", p.cmd.Process.Pid)))), &size, &resident, &shared))
	page := float64(os.Getpagesize())
	return resident * page, (resident - shared) * page
}
