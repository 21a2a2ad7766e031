package child_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/internal/processtest"
	"github.com/carctl/carctl/node/child"
	"github.com/carctl/carctl/runtime"
)

// The test program is also the child, in one of these roles.
var roles = map[string]func(){
	"echo": echo,
	"fails": func() {
		fmt.Fprint(os.Stderr, "Traceback:\r\n  line 3\nno last newline")
		os.Exit(3)
	},
	"chatty": func() { fmt.Println("Hello, world"); time.Sleep(time.Minute) },
	"silent": func() { time.Sleep(time.Minute) },
	"flood": func() {
		fmt.Fprint(os.Stderr, strings.Repeat("line\n", 5000), strings.Repeat("x", 100_000))
	},
	"grandparent": func() {
		_, _ = child.Start(as("parent"), slog.Default())
		time.Sleep(time.Minute)
	},
	"parent": func() {
		grandchild := exec.Command(os.Args[0])
		grandchild.Env = append(os.Environ(), as("caller").Env...)
		_ = grandchild.Start()
		call()
	},
	"caller": call,
}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv("CHILD_ROLE")]; role != nil {
		role()
		return
	}
	m.Run()
}

func as(role string) child.Options {
	return child.Options{Command: []string{os.Args[0]}, Env: []string{"CHILD_ROLE=" + role, "GORACE=atexit_sleep_ms=0"}}
}

// call holds a connection to the test for as long as it lives.
func call() {
	if conn, err := net.Dial("tcp", os.Getenv("CHILD_CALLS")); err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

func echo() {
	say := func(format string, args ...any) {
		_, _ = os.Stdout.Write(bridge.AppendFrame(nil, fmt.Appendf(nil, format, args...)))
	}
	var start []byte
	for in := bufio.NewReader(os.Stdin); ; {
		var e struct{ Type, ReplyAddress, Body string }
		text, err := bridge.ReadFrame(in, 1<<20)
		switch _ = json.Unmarshal(text, &e); {
		case err != nil || e.Type == "stop":
			fmt.Fprintln(os.Stderr, "goodbye")
			return
		case e.Type == "start":
			start = text
			say(`{"type":"register","address":"echo"}`)
			say(`{"type":"ready"}`)
		case e.Body == "crash":
			panic("out of cheese")
		case e.Body == "complain":
			say(`{"type":"error","message":"a bad request"}`)
			fallthrough
		default:
			say(`{"type":"send","address":%q,"body":%s}`, e.ReplyAddress, start)
		}
	}
}

type rig struct {
	*runtime.Runtime
	log, errors processtest.Output
}

func deploy(t *testing.T, o child.Options) (*rig, *runtime.Deployment, error) {
	t.Parallel()
	r := new(rig)
	r.Runtime = runtime.New(runtime.Options{Log: slog.New(slog.NewTextHandler(&r.log, nil))})
	t.Cleanup(func() { _ = r.Close() })
	o.OnError = func(err error) { fmt.Fprintln(&r.errors, err) }
	spec := o.Spec("kid")
	spec.Config = map[string]int{"age": 7}
	d, err := r.Deploy(spec, child.New(o))
	return r, d, err
}

func (r *rig) ask(body string) (string, error) {
	reply, err := bus.Call[json.RawMessage](context.Background(), r.Bus().Endpoint(bus.EndpointOptions{}), bus.At[string]("echo"), body)
	return string(reply.Body), err
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("want %q in: %.2000v", want, got)
		}
	}
}

func TestAChildIsStartedConfiguredAndStopped(t *testing.T) {
	r, d, err := deploy(t, as("echo"))
	if err != nil {
		t.Fatal(err)
	}
	reply, _ := r.ask("hello") // with no wait, since its start was awaited
	contains(t, reply, `"name":"kid"`, `"instance":0`, `"config":{"age":7}`)
	if err := d.Undeploy(); err != nil || r.errors.String() != "" {
		t.Errorf("it stopped with %v, %s", err, &r.errors)
	}
	contains(t, &r.log, "msg=goodbye verticle=kid")
	if _, err := r.ask("hello"); err == nil {
		t.Error("it still answers")
	}
}

func TestACrashIsReportedAndTheChildRestarted(t *testing.T) {
	r, _, err := deploy(t, as("echo"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.ask("complain"); err != nil {
		t.Errorf("an error that is not fatal ended it: %v", err)
	}
	if _, err := r.ask("crash"); err == nil {
		t.Error("the request that crashed it did not fail")
	}
	bridgetest.Eventually(t, "it answers again", func() bool { _, err := r.ask("hello"); return err == nil })
	contains(t, &r.errors, "a bad request", "exit status 2", "panic: out of cheese", "child_test.go:")
}

func TestAFailedStartSaysWhy(t *testing.T) {
	impatient := as("silent")
	impatient.StartTimeout = time.Millisecond
	for want, o := range map[string]child.Options{
		"exit status 3)\nTraceback:\n  line 3\nno last newline": as("fails"),
		`"Hello, world\n" came in place of a frame`:             as("chatty"),
		"was not ready after 1ms":                               impatient,
		"needs a command":                                       {},
		"install it, or give its full path":                     {Command: []string{"no-such-program"}},
		"install Python 3.9 or later, or name an interpreter":   child.Python("a.py", "./no-such-python"),
	} {
		t.Run(want, func(t *testing.T) {
			r, _, err := deploy(t, o)
			contains(t, err, want)
			contains(t, &r.errors, want)
		})
	}
}

func TestAFloodOfOutputIsBounded(t *testing.T) {
	r, _, err := deploy(t, as("flood"))
	contains(t, &r.log, "skipped_lines=")
	if lines := strings.Count(fmt.Sprint(err), "\n"); lines != 40 {
		t.Errorf("the error has %d lines of output", lines)
	}
}

func TestChildrenAndTheirsDieWithAKilledParent(t *testing.T) {
	t.Parallel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	top := exec.CommandContext(t.Context(), os.Args[0])
	top.Env = append(os.Environ(), "CHILD_ROLE=grandparent", "CHILD_CALLS="+listener.Addr().String())
	if err := top.Start(); err != nil {
		t.Fatal(err)
	}
	deadline := time.Now().Add(3 * bridgetest.Patience)
	_ = listener.SetDeadline(deadline)
	var calls [2]net.Conn
	for i := range calls {
		if calls[i], err = listener.Accept(); err != nil {
			t.Fatal(err)
		}
		defer calls[i].Close()
	}
	_ = top.Process.Kill()
	_ = top.Wait()
	for _, conn := range calls {
		_ = conn.SetDeadline(deadline)
		if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Error("a descendant lives on")
		}
	}
}
