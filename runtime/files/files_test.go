package files_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/files"
	"github.com/carctl/carctl/runtime/network"
	"github.com/carctl/carctl/runtime/runtimetest"
	"github.com/carctl/carctl/runtime/stream"
)

// run runs a verticle on the real clock until its future completes.
func run[T any](t testing.TB, start func(*runtime.Context) runtime.Future[T]) T {
	t.Helper()
	rt := runtime.New(runtime.Options{})
	defer rt.Close()
	var f runtime.Future[T]
	if _, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error { f = start(c); return nil }))); err != nil {
		t.Fatal(err)
	}
	value, err := f.Await()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestOperationsKeepTheirOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	got := run(t, func(c *runtime.Context) runtime.Future[[]byte] {
		files.Append(c, path, []byte("replaced"))
		files.Write(c, path, nil)
		for _, digit := range []byte("0123456789") {
			files.Append(c, path, []byte{digit})
		}
		return files.Read(c, path)
	})
	if string(got) != "0123456789" {
		t.Errorf("%q", got)
	}
}

func TestAFileCrossesASocketAndAnAddress(t *testing.T) {
	from, to, content := filepath.Join(t.TempDir(), "from"), filepath.Join(t.TempDir(), "to"), make([]byte, 1_000_001)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	if err := os.WriteFile(from, content, 0o600); err != nil {
		t.Fatal(err)
	}
	pieces := bus.At[[]byte]("pieces")
	run(t, func(c *runtime.Context) runtime.Future[[]struct{}] {
		server, err := network.ServeTCP(c, "127.0.0.1:0", func(s *network.TCP) { stream.Pipe(c, files.Open(c, from), s) }, network.Options{})
		if err != nil {
			return runtime.Completed[[]struct{}](c, nil, err)
		}
		connected := network.NewClient(c, network.Options{}).TCP(server.Addr().String())
		return runtime.All(c,
			stream.Pipe(c, stream.FromAddress(c, pieces), files.Create(c, to)),
			runtime.Then(connected, func(s *network.TCP) runtime.Future[struct{}] { return stream.Pipe(c, s, stream.ToAddress(c, pieces)) }))
	})
	if got, err := os.ReadFile(to); err != nil || !bytes.Equal(got, content) {
		t.Error(len(got), err)
	}
}

func TestAMissingSourceLeavesTheTargetAlone(t *testing.T) {
	rt, path := runtimetest.New(t), filepath.Join(t.TempDir(), "kept")
	c := rt.Context
	files.Write(c, path, []byte("kept"))
	if _, err := stream.Pipe(c, files.Open(c, path+".missing"), files.Create(c, path)).Await(); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	if got := runtimetest.Await(rt, files.Read(c, path)); string(got) != "kept" {
		t.Errorf("%q", got)
	}
}

func TestAnEmptyStreamMakesAnEmptyFile(t *testing.T) {
	rt, path := runtimetest.New(t), filepath.Join(t.TempDir(), "empty")
	w := files.Create(rt.Context, path)
	w.End()
	if _, err := w.Write([]byte("late")).Await(); !errors.Is(err, fs.ErrClosed) {
		t.Error(err)
	}
	if got := runtimetest.Await(rt, files.Read(rt.Context, path)); len(got) != 0 {
		t.Errorf("%q", got)
	}
}

func TestReadRefusesAHugeFile(t *testing.T) {
	rt, path := runtimetest.New(t), filepath.Join(t.TempDir(), "sparse")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 256<<20+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := files.Read(rt.Context, path).Await(); err == nil || !strings.Contains(err.Error(), "files.Open") {
		t.Error(err)
	}
}

func TestUndeployingClosesFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "held")
	isOpen := func() bool {
		links, _ := filepath.Glob("/proc/self/fd/*")
		return slices.ContainsFunc(links, func(link string) bool { target, _ := os.Readlink(link); return target == path })
	}
	rt := runtimetest.New(t)
	d := rt.Start("writer", runtime.Func(func(c *runtime.Context) error { files.Create(c, path).Write([]byte("x")); return nil }))
	if rt.Advance(0); !isOpen() {
		t.Skip("this system does not list open files")
	}
	if err := d.Undeploy(); err != nil || isOpen() {
		t.Error("it is still open:", err)
	}
}
