package network_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	goruntime "runtime"
	"strconv"
	"testing"
	"time"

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
	server := deploy(t, newRuntime(t), runtime.Spec{Instances: 2}, func(c *runtime.Context) error {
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
	if err := server.Undeploy(); err != nil {
		t.Error(err)
	}
	in.Close()
	others, _ := io.ReadAll(report)
	if err := clients.Wait(); err != nil || first != "all are open\n" {
		t.Fatal(first, string(others), err)
	}
	t.Logf("%d sockets: %d MiB of heap and stacks, %d bytes each", count, used>>20, used/int64(count))
}

// holdWebSockets opens sockets, has each echo its number, and holds them until its input ends. By then they must be closed.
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
	for i, conn := range conns {
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		if _, _, err := conn.ReadMessage(); !websocket.IsUnexpectedCloseError(err) {
			t.Fatalf("socket %d outlived its verticle: %v", i, err)
		}
	}
}
