package bridge_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/bridgetest"
)

// framings gives each endpoint's path, and how it wraps an envelope.
var framings = []struct {
	name, path string
	wrap       func(string) string
}{
	{"bare", "/websocket", func(text string) string { return text }},
	{"sockjs", "/0/0/websocket", func(text string) string { frame, _ := json.Marshal([]string{text}); return string(frame) }},
}

// BenchmarkInbound sends from one client to a typed Go consumer. The client's work is on the same cores.
func BenchmarkInbound(b *testing.B) {
	for _, f := range framings {
		for _, size := range []int{100, 1_000_000} {
			b.Run(fmt.Sprint(f.name, "/", size), func(b *testing.B) {
				r := newRig(b, open)
				done, count := make(chan struct{}), 0
				bus.At[state]("demo.in").Subscribe(r.local, func(bus.Message[state]) {
					if count++; count == b.N {
						close(done)
					}
				}, bus.Mailbox(b.N))
				c := bridgetest.Dial(b, r.url+f.path)
				frame := f.wrap(`{"type":"send","address":"demo.in","body":{"n":1,"pad":"` + strings.Repeat("x", size) + `"}}`)
				b.SetBytes(int64(size))
				b.ResetTimer()
				for range b.N {
					c.Write(frame)
				}
				<-done
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
			})
		}
	}
}

// BenchmarkOutbound publishes from Go in bursts, and waits until every client has read each.
func BenchmarkOutbound(b *testing.B) {
	for _, f := range framings {
		for _, test := range []struct{ clients, size, burst int }{{1, 100, 100}, {1000, 100, 100}, {1000, 100, 1}, {1, 1_000_000, 1}} {
			b.Run(fmt.Sprintf("%s/clients=%d/bytes=%d/burst=%d", f.name, test.clients, test.size, test.burst), func(b *testing.B) {
				r := newRig(b, open)
				var read sync.WaitGroup
				for range test.clients {
					c := bridgetest.Dial(b, r.url+f.path)
					c.Write(f.wrap(`{"type":"register","address":"demo.out"}`))
					go func() {
						var text bytes.Buffer
						for _, frame, err := c.Conn.NextReader(); err == nil; _, frame, err = c.Conn.NextReader() {
							text.Reset()
							_, _ = io.Copy(&text, frame)
							read.Add(-bytes.Count(text.Bytes(), []byte("demo.out")))
						}
					}()
				}
				bridgetest.Eventually(b, "all have registered", func() bool {
					stats := r.bus.Stats()
					return len(stats) == 1 && stats[0].Consumers == test.clients
				})
				topic, body := bus.At[state]("demo.out"), state{Pad: strings.Repeat("x", test.size)}
				for b.Loop() {
					read.Add(test.clients * test.burst)
					for range test.burst {
						_ = topic.Publish(r.local, body)
					}
					read.Wait()
				}
				b.ReportMetric(float64(b.N*test.clients*test.burst)/b.Elapsed().Seconds(), "deliveries/s")
			})
		}
	}
}
