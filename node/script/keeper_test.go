package script

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/runtime"
)

type kept struct {
	t      *testing.T
	me     *bus.Endpoint
	status atomic.Pointer[Status]
}

func keep(t *testing.T, k *Keeper) *kept {
	rt := runtime.New(runtime.Options{Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { _ = rt.Close() })
	s := &kept{t: t, me: rt.Bus().Endpoint(bus.EndpointOptions{Name: "test"})}
	s.status.Store(new(Status))
	k.OnStatus = func(_ *runtime.Context, status Status) { s.status.Store(&status) }
	if _, err := rt.Deploy(KeeperSpec("test"), runtime.Use(k)); err != nil {
		t.Fatal(err)
	}
	return s
}

func keepFile(t *testing.T, path string) *kept {
	return keep(t, &Keeper{Files: func() []string { return Files(path) }, Open: func(onError func(error)) (runtime.Spec, runtime.Factory, error) {
		return Open(path, Options{OnError: onError})
	}})
}

func (k *kept) answers(want string) {
	k.t.Helper()
	bridgetest.Eventually(k.t, "it answers "+want, func() bool {
		m, _ := bus.Call[string](context.Background(), k.me, bus.At[string]("word"), "")
		return m.Body == want
	})
}

func (k *kept) reports(running, outdated bool, text string) {
	k.t.Helper()
	bridgetest.Eventually(k.t, "it reports "+text, func() bool {
		s := k.status.Load()
		return s.Running == running && s.Outdated == outdated && strings.Contains(fmt.Sprint(s.Err), text)
	})
}

func answering(expression string) string {
	return "const word = " + expression + ";\nrequire('carctl').bus.consumer('word', (m) => m.reply(word));\n"
}

// saveByRename saves as Vim and most IDEs do.
func saveByRename(t *testing.T, path, text string) {
	write(t, path+".tmp", text)
	if err := os.Rename(path+".tmp", path); err != nil {
		t.Fatal(err)
	}
}

func TestEachKindOfSaveReloadsAndABrokenOneKeepsTheOldVersion(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	main := filepath.Join(folder, "main.js")
	write(t, main, "\nnot a script")
	k := keepFile(t, main)
	k.reports(false, false, "main.js:2")

	write(t, main, answering(`"in place"`))
	k.answers("in place")
	saveByRename(t, main, answering(`"renamed"`))
	k.answers("renamed")

	saveByRename(t, main, answering(`require("./new/lib")`))
	k.reports(true, true, "./new/lib")
	k.answers("renamed")
	write(t, filepath.Join(folder, "new", "lib.js"), `module.exports = "required"`)
	k.answers("required")
	k.reports(true, false, "<nil>")

	saveByRename(t, filepath.Join(folder, "new", "lib.js"), "module.exports = 'late';\nsetTimeout(() => nothing(), 1)")
	k.reports(true, false, "lib.js:2")
}

func TestALinkedScriptIsWatchedWhereItIs(t *testing.T) {
	t.Parallel()
	target, link := filepath.Join(t.TempDir(), "real.js"), filepath.Join(t.TempDir(), "main.js")
	write(t, target, answering(`"one"`))
	if err := os.Symlink(target, link); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	k := keepFile(t, link)
	k.answers("one")
	saveByRename(t, target, answering(`"two"`))
	k.answers("two")
}

func TestTheOldVersionGivesUpAPortThatTheNewOneNeeds(t *testing.T) {
	t.Parallel()
	file, address := filepath.Join(t.TempDir(), "server"), "127.0.0.1:0"
	server := runtime.Func(func(c *runtime.Context) error {
		listener, err := net.Listen("tcp", address)
		if err == nil {
			address = listener.Addr().String()
			c.Defer(func() { _ = listener.Close() })
		}
		return err
	})
	k := keep(t, &Keeper{Files: func() []string { return []string{file} }, Open: func(func(error)) (runtime.Spec, runtime.Factory, error) {
		return runtime.Spec{}, runtime.Use(server), nil
	}})
	k.reports(true, false, "<nil>")
	write(t, file, "")
	bridgetest.Eventually(t, "the second version runs", func() bool { return k.status.Load().Versions >= 2 })
}
