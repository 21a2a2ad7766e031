//go:build system && linux

package system

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/node/placement"
)

// fleet is three nodes of `carctl run`, joined by address, and a deployment of two modules for them.
type fleet struct {
	t      *testing.T
	folder string
	nodes  []*process
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, folder: t.TempDir()}
	flags := []string{"run", "--listen", "127.0.0.1:0", "--permit", ".*"}
	hub := start(t, nil, append(flags, "--name", "a")...)
	f.nodes = []*process{hub}
	for range 2 { // with one name, as on one machine
		f.nodes = append(f.nodes, start(t, nil, append(flags, "--name", "b", "--join", hub.address())...))
		f.nodes[len(f.nodes)-1].address()
	}
	for _, node := range f.nodes {
		client := node.dial()
		client.Do("register", "cluster.state", "")
		eventually(t, "it sees the three nodes", func() bool {
			var state placement.State
			_ = json.Unmarshal(client.Next().Body, &state)
			return slices.Equal(slices.Sorted(slices.Values(state.Nodes)), []string{"a", "b", "b-2"})
		})
	}
	f.save("deploy.toml", `modules = ["greeter", "store"]`)
	f.saveModule("store", "1.0.0", "", "")
	return f
}

func (f *fleet) save(name, text string) {
	path := filepath.Join(f.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// saveModule makes one that answers its own node with its version, and says when it has started.
func (f *fleet) saveModule(name, version, manifest, script string) {
	f.save(name+"/module.toml", fmt.Sprintf("name = %q\nversion = %q\nverticles = ['main.js']\n%s", name, version, manifest))
	f.save(name+"/main.js", fmt.Sprintf(`const { bus, http } = require("carctl");
bus.consumer(%[1]q, (m) => m.reply(%[2]q), { localOnly: true });
%[3]s
console.log("started %[1]s %[2]s");`, name, version, script))
}

func (f *fleet) apply(through, wantCode int, wants ...string) {
	f.t.Helper()
	p := start(f.t, nil, "apply", filepath.Join(f.folder, "deploy.toml"), "--node", f.nodes[through].address())
	code := p.exitCode()
	said := p.stdout.String() + p.stderr.String()
	if code != wantCode || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(said, want) }) {
		f.t.Fatalf("got status %d, want %d and %q in:\n%s", code, wantCode, wants, said)
	}
}

func (f *fleet) allRun(name, version string) {
	f.t.Helper()
	for i, node := range f.nodes {
		if answer := node.dial().Request(name, "{}"); string(answer.Body) != `"`+version+`"` {
			f.t.Errorf("node %d answers %+v for %s, want %s", i, answer, name, version)
		}
	}
}

func TestApplyGoesNodeByNodeAndRollsBack(t *testing.T) {
	const needs = "needs = {store = '1'}"
	f := newFleet(t)
	f.saveModule("greeter", "1.0.0", needs, "")
	f.apply(0, 0, "a: store 1.0.0: started\na: greeter 1.0.0: started\nb: store", "b-2: greeter 1.0.0: started")
	f.allRun("greeter", "1.0.0")

	// Only one process can listen there, so the second node fails. Holding the port keeps other tests off it.
	held, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	f.saveModule("greeter", "2.0.0", needs, fmt.Sprintf(`http.listen("127.0.0.2:%d", () => "");`, held.Addr().(*net.TCPAddr).Port))
	f.apply(0, 1, "a: rolled back\nb: failed, and runs what it ran before\nb-2: left as it was\n", "greeter/main.js:3", "address already in use")
	f.allRun("greeter", "1.0.0")
	if strings.Contains(f.nodes[2].stdout.String(), "2.0.0") {
		t.Error("the third node was given a version that had failed on the second")
	}

	f.saveModule("greeter", "2.0.1", needs, "")
	f.apply(2, 0, "b-2: greeter 2.0.1: replaced\na: store 1.0.0: unchanged\na: greeter 2.0.1: replaced\nb: store")
	f.allRun("greeter", "2.0.1")
	for i, node := range f.nodes {
		if starts := strings.Count(node.stdout.String(), "started store"); starts != 1 {
			t.Errorf("node %d started the unchanged module %d times", i, starts)
		}
	}
}
