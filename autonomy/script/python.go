package script

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node/child"
)

// dumpGrace lets a hung interpreter say where it is stuck before it is killed.
const dumpGrace = 5 * time.Second

// python talks to the carctl package in a child process. An input is four
// frames: JSON, and then the ranges, the points and the picture as they are.
type python struct {
	*source
	reader *bufio.Reader
	frames []byte

	mu      sync.Mutex
	process *child.Process
	closed  bool
}

func newPython(s *source) interpreter { return &python{source: s} }

type pythonReply struct {
	answer
	Type     string
	Message  string
	Declared declaration
}

func (p *python) start() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errors.New("it was stopped")
	}
	p.process, err = child.Start(child.Python(p.path, p.Python), p.Log)
	p.reader = bufio.NewReader(p.process)
	return err
}

func (p *python) begin(s *setup) (declaration, error) {
	if err := p.start(); err != nil {
		return declaration{}, err
	}
	reply, err := p.exchange("to start", startLimit, map[string]any{"type": "pilot", "setup": s, "readyBy": child.ReadyBy(startLimit)})
	return reply.Declared, err
}

func (p *python) drive(in input, limit time.Duration) (answer, error) {
	ranges, points, jpeg := make([]byte, 0, 4*len(in.Scan.Ranges)), make([]byte, 0, 16*len(in.Points)), in.Frame.JPEG
	for _, r := range in.Scan.Ranges {
		ranges = binary.NativeEndian.AppendUint32(ranges, math.Float32bits(r))
	}
	for _, point := range in.Points {
		points = binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(points, math.Float64bits(point[0])), math.Float64bits(point[1]))
	}
	in.Scan.Ranges, in.Points, in.Frame.JPEG = nil, nil, nil
	reply, err := p.exchange("in drive", limit, map[string]any{"input": in, "seconds": limit.Seconds()}, ranges, points, jpeg)
	if err == nil && !reply.whole() {
		err = errors.New("the script's answer is not a command")
	}
	return reply.answer, err
}

func (p *python) exchange(doing string, limit time.Duration, head any, bulk ...[]byte) (reply pythonReply, err error) {
	text, err := json.Marshal(head)
	if err != nil {
		return reply, err
	}
	p.frames = bridge.AppendFrame(p.frames[:0], text)
	for _, part := range bulk {
		p.frames = bridge.AppendFrame(p.frames, part)
	}
	hung := fmt.Sprintf("it took more than %v %s", limit, doing)
	defer time.AfterFunc(limit+dumpGrace, func() { p.process.Kill(errors.New(hung)) }).Stop()
	_, _ = p.process.Write(p.frames) // if it has died, reading finds out why
	if text, err = bridge.ReadFrame(p.reader, child.MaxMessageBytes); err != nil {
		return reply, p.postMortem(p.process.End(err), hung)
	}
	if err := json.Unmarshal(text, &reply); err != nil {
		return reply, fmt.Errorf("%s: %w", p.path, err)
	}
	if reply.Type == "error" {
		summary, traceback, _ := strings.Cut(reply.Message, "\n")
		return reply, &Fault{summary, traceback}
	}
	return reply, nil
}

var dumpedCall = regexp.MustCompile(`^\s+File "(.*)", line (\d+) in `)

// postMortem reads what Python's faulthandler printed, if it did: every thread's calls, newest first.
func (p *python) postMortem(exit *child.Exit, hung string) *Fault {
	lines := exit.Output
	dump := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Timeout (") })
	if dump < 0 {
		return &Fault{p.path + ": " + exit.Summary(), strings.Join(lines, "\n")}
	}
	lines, place := lines[dump+1:], p.path
	for _, line := range lines {
		if call := dumpedCall.FindStringSubmatch(line); call != nil && call[1] == p.path {
			place += ":" + call[2]
			break
		}
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, `File "<`) })
	return &Fault{place + ": " + hung, strings.Join(lines, "\n")}
}

func (p *python) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed = true; p.process != nil {
		_ = p.process.End(nil) // it was asked for
	}
}
