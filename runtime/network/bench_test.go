package network_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	goruntime "runtime"
	"strconv"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
	"github.com/carctl/carctl/runtime/stream"
)

// Each benchmark times a verticle beside the bare library, with clients that do as little as they can.

func serveBare(b *testing.B, handle http.HandlerFunc) (address string) {
	server := httptest.NewServer(handle)
	b.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func bySize(b *testing.B, name string, run func(b *testing.B, payload []byte)) {
	for _, size := range []int{100, 10_000, 1_000_000} {
		b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(size))
			run(b, make([]byte, size))
		})
	}
}

// exchange sends a request, and fills body with that of the response.
func exchange(conn net.Conn, in *bufio.Reader, request, body []byte) error {
	_, err := conn.Write(request)
	for line := []byte(nil); err == nil && string(line) != "\r\n"; {
		line, err = in.ReadSlice('\n')
	}
	if err == nil {
		_, err = io.ReadFull(in, body)
	}
	return err
}

func BenchmarkHello(b *testing.B) {
	for _, perCore := range []int{1, 32} {
		clients := "clients=" + strconv.Itoa(perCore*goruntime.GOMAXPROCS(0))
		b.Run(clients+"/bare", func(b *testing.B) {
			greet(b, perCore, serveBare(b, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/plain; charset=utf-8")
				_, _ = io.WriteString(w, "hello")
			}))
		})
		b.Run(clients+"/verticle", func(b *testing.B) {
			c := verticle(b)
			greet(b, perCore, serveHTTP(b, c, hello(c), network.Options{}))
		})
	}
}

func greet(b *testing.B, perCore int, address string) {
	request := []byte("GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	b.ReportAllocs()
	b.SetParallelism(perCore)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		conn, body := dial(b, address, ""), make([]byte, len("hello"))
		for in := bufio.NewReader(conn); pb.Next(); {
			if err := exchange(conn, in, request, body); err != nil || string(body) != "hello" {
				b.Errorf("%q, %v", body, err)
				return
			}
		}
	})
}

func BenchmarkHTTPEcho(b *testing.B) {
	post := func(b *testing.B, address string, payload []byte) {
		request := fmt.Appendf(nil, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(payload), payload)
		conn, body := dial(b, address, ""), make([]byte, len(payload))
		for in := bufio.NewReader(conn); b.Loop(); {
			if err := exchange(conn, in, request, body); err != nil || !bytes.Equal(body, payload) {
				b.Fatal("the echo differs:", err)
			}
		}
	}
	bySize(b, "bare", func(b *testing.B, payload []byte) {
		post(b, serveBare(b, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write(body)
		}), payload)
	})
	bySize(b, "verticle", func(b *testing.B, payload []byte) {
		c := verticle(b)
		handler := network.Handler(c, func(r *network.Request) { r.Respond(network.Response{Body: r.Body}) })
		post(b, serveHTTP(b, c, handler, network.Options{}), payload)
	})
}

func BenchmarkHTTPClient(b *testing.B) {
	origin := func(b *testing.B, payload []byte) string {
		return "http://" + serveBare(b, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(len(payload)))
			_, _ = w.Write(payload)
		})
	}
	bySize(b, "bare", func(b *testing.B, payload []byte) {
		for url := origin(b, payload); b.Loop(); {
			response, err := http.Get(url)
			if err != nil {
				b.Fatal(err)
			}
			body, err := io.ReadAll(response.Body)
			if response.Body.Close(); len(body) != len(payload) {
				b.Fatal(len(body), err)
			}
		}
	})
	bySize(b, "verticle", func(b *testing.B, payload []byte) {
		c, url := verticle(b), origin(b, payload)
		client := network.NewClient(c, network.Options{})
		b.ResetTimer()
		repeat(b, c, func() runtime.Future[network.Response] { return client.Get(url) })
	})
}

// repeat runs step b.N times on c's loop, each time after the last has completed.
func repeat[T any](b *testing.B, c *runtime.Context, step func() runtime.Future[T]) {
	done, left := make(chan error), b.N
	var next func(T, error)
	next = func(_ T, err error) {
		if left--; left == 0 || err != nil {
			done <- err
			return
		}
		step().OnDone(next)
	}
	c.Post(func() { step().OnDone(next) })
	if err := <-done; err != nil {
		b.Fatal(err)
	}
}

func BenchmarkWebSocketEcho(b *testing.B) {
	talk := func(b *testing.B, address string, payload []byte) {
		conn, _, err := new(websocket.Dialer).Dial("ws://"+address, nil)
		if err != nil {
			b.Fatal(err)
		}
		defer conn.Close()
		for b.Loop() {
			_ = conn.WriteMessage(websocket.BinaryMessage, payload) // the read tells of a failure
			_, message, err := conn.NextReader()
			if err == nil {
				_, err = io.ReadFull(message, payload)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	bySize(b, "bare", func(b *testing.B, payload []byte) {
		talk(b, serveBare(b, func(w http.ResponseWriter, r *http.Request) {
			conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
			if err != nil {
				return
			}
			defer conn.Close()
			for {
				if kind, data, err := conn.ReadMessage(); err != nil || conn.WriteMessage(kind, data) != nil {
					return
				}
			}
		}), payload)
	})
	bySize(b, "verticle", func(b *testing.B, payload []byte) {
		c := verticle(b)
		talk(b, serveHTTP(b, c, echo(c), network.Options{}), payload)
	})
}

func BenchmarkTCPEcho(b *testing.B) {
	talk := func(b *testing.B, address string, payload []byte) {
		conn, back := dial(b, address, ""), make([]byte, len(payload))
		for b.Loop() {
			go func() { _, _ = conn.Write(payload) }() // the read tells of a failure
			if _, err := io.ReadFull(conn, back); err != nil {
				b.Fatal(err)
			}
		}
	}
	bySize(b, "bare", func(b *testing.B, payload []byte) {
		listener, err := net.Listen("tcp", anyPort)
		if err != nil {
			b.Fatal(err)
		}
		defer listener.Close()
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.Copy(conn, io.MultiReader(conn)) // through memory, not by splicing in the kernel
				conn.Close()
			}
		}()
		talk(b, listener.Addr().String(), payload)
	})
	bySize(b, "verticle", func(b *testing.B, payload []byte) {
		c := verticle(b)
		talk(b, serveTCP(b, c, func(s *network.TCP) { stream.Pipe(c, s, s) }, network.Options{}), payload)
	})
}
