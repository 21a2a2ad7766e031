package network_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	goruntime "runtime"
	"strconv"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

func memoryInUse() int64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.GC() // which empties the pools
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapInuse + stats.StackInuse)
}

// The clients are a second run of this test, so that the memory and the open files are the server's alone.
func TestHoldsManyWebSockets(t *testing.T) {
	const urlVariable = "CARCTL_TEST_WEBSOCKET_URL"
	count := 100
	if os.Getenv("CARCTL_LONG_TESTS") == "1" {
		count = 10_000
	}
	if url := os.Getenv(urlVariable); url != "" {
		holdWebSockets(t, url, count)
		return
	}
	addresses := make(chan string, 2)
	deploy(t, newRuntime(t), runtime.Spec{Instances: 2}, func(c *runtime.Context) error {
		addresses <- serveHTTP(t, c, echo(c), network.Options{})
		return nil
	})
	before := memoryInUse()
	clients := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=5m")
	clients.Env = append(os.Environ(), urlVariable+"=ws://"+<-addresses, "GORACE=atexit_sleep_ms=0")
	in, inErr := clients.StdinPipe()
	out, outErr := clients.StdoutPipe()
	if err := errors.Join(inErr, outErr, clients.Start()); err != nil {
		t.Fatal(err)
	}
	report := bufio.NewReader(out)
	first, _ := report.ReadString('\n')
	used := memoryInUse() - before
	in.Close()
	others, _ := io.ReadAll(report)
	if err := clients.Wait(); err != nil || first != "all are open\n" {
		t.Fatal(first, string(others), err)
	}
	t.Logf("%d sockets: %d MiB of heap and stacks, %d bytes each", count, used>>20, used/int64(count))
}

// holdWebSockets opens sockets, has each echo its number, and holds them until its input ends.
func holdWebSockets(t *testing.T, url string, count int) {
	conns := make([]*websocket.Conn, count)
	for i := range conns {
		conn, _, err := new(websocket.Dialer).Dial(url, nil)
		if err != nil {
			t.Fatalf("socket %d: %v", i, err)
		}
		defer conn.Close()
		conns[i] = conn
	}
	for i, conn := range conns {
		if err := conn.WriteMessage(websocket.TextMessage, []byte(strconv.Itoa(i))); err != nil {
			t.Fatal(err)
		}
	}
	for i, conn := range conns {
		if _, got, err := conn.ReadMessage(); err != nil || string(got) != strconv.Itoa(i) {
			t.Fatalf("socket %d: %q, %v", i, got, err)
		}
	}
	fmt.Println("all are open")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// BenchmarkHello's clients do as little as they can, so that the time is the server's.
func BenchmarkHello(b *testing.B) {
	bare := func(b *testing.B) string {
		listener, err := net.Listen("tcp", anyPort)
		if err != nil {
			b.Fatal(err)
		}
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			_, _ = io.WriteString(w, "hello")
		})}
		go func() { _ = server.Serve(listener) }()
		b.Cleanup(func() { server.Close() })
		return listener.Addr().String()
	}
	onLoop := func(b *testing.B) string {
		c := verticle(b)
		return serveHTTP(b, c, hello(c), network.Options{})
	}
	for _, perCore := range []int{1, 32} {
		clients := "clients=" + strconv.Itoa(perCore*goruntime.GOMAXPROCS(0))
		b.Run(clients+"/bare", func(b *testing.B) { load(b, bare(b), perCore) })
		b.Run(clients+"/verticle", func(b *testing.B) { load(b, onLoop(b), perCore) })
	}
}

func load(b *testing.B, address string, perCore int) {
	request := []byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	b.ReportAllocs()
	b.SetParallelism(perCore)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		conn := dial(b, address, "")
		for in := bufio.NewReader(conn); pb.Next(); {
			_, err := conn.Write(request)
			for line := []byte(nil); err == nil && string(line) != "\r\n"; {
				line, err = in.ReadSlice('\n')
			}
			if body, _ := in.Peek(5); err != nil || string(body) != "hello" {
				b.Errorf("%q, %v", body, err)
				return
			}
			_, _ = in.Discard(5)
		}
	})
}
