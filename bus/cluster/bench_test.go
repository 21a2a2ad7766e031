package cluster_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/carctl/carctl/bus"
)

var sizes = []int{100, 2 << 10, 30 << 10, 1 << 20}

// stream sends b.N bodies, with a bounded number on their way, and waits for the last.
func stream(b *testing.B, size int, connect func(arrived func()) (send func([]byte) error)) {
	burst, count := min(1024, max(1, 2<<20/size)), 0
	credit := make(chan struct{}, 4)
	send := connect(func() {
		if count++; count%burst == 0 || count == b.N {
			<-credit
		}
	})
	body := make([]byte, size)
	b.SetBytes(int64(size))
	b.ResetTimer()
	for i := range b.N {
		if i%burst == 0 {
			credit <- struct{}{}
		}
		if err := send(body); err != nil {
			b.Fatal(err)
		}
	}
	for range cap(credit) {
		credit <- struct{}{}
	}
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "msg/s")
}

func BenchmarkSend(b *testing.B) {
	topic := bus.At[[]byte]("bench")
	for _, size := range sizes {
		b.Run(fmt.Sprint(size, "B/cluster"), func(b *testing.B) {
			stream(b, size, func(arrived func()) func([]byte) error {
				all := nodes(b, 2)
				topic.Subscribe(all[0].endpoint(), func(bus.Message[[]byte]) { arrived() })
				all[0].sync(b)
				from := all[1].endpoint()
				return func(body []byte) error { return topic.Send(from, body) }
			})
		})
		b.Run(fmt.Sprint(size, "B/nats"), func(b *testing.B) {
			stream(b, size, func(arrived func()) func([]byte) error {
				from := bareNATS(b, func(*nats.Msg) { arrived() })
				return func(body []byte) error { return from.Publish("bench", body) }
			})
		})
	}
}

// BenchmarkAddresses sends 100 bytes to each of many addresses in turn.
func BenchmarkAddresses(b *testing.B) {
	for _, count := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var spreading time.Duration
			stream(b, 100, func(arrived func()) func([]byte) error {
				all, topics := nodes(b, 2), make([]bus.Topic[[]byte], count)
				to, from, start := all[0].endpoint(), all[1].endpoint(), time.Now()
				for i := range topics {
					topics[i] = bus.At[[]byte](fmt.Sprint("bench.", i))
					topics[i].Subscribe(to, func(bus.Message[[]byte]) { arrived() })
				}
				all[0].sync(b)
				spreading = time.Since(start)
				turn := 0
				return func(body []byte) error {
					turn++
					return topics[turn%count].Send(from, body)
				}
			})
			b.ReportMetric(float64(spreading)/float64(count), "ns/registration")
		})
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	topic := bus.At[[]byte]("bench")
	for _, size := range sizes {
		body := make([]byte, size)
		b.Run(fmt.Sprint(size, "B/cluster"), func(b *testing.B) {
			all := nodes(b, 2)
			topic.Subscribe(all[0].endpoint(), func(m bus.Message[[]byte]) { m.Reply(m.Body) })
			all[0].sync(b)
			from, finished, left := all[1].endpoint(), make(chan error), b.N
			var again func(bus.Message[[]byte], error)
			again = func(_ bus.Message[[]byte], err error) {
				if left--; err != nil || left < 0 {
					finished <- err
				} else {
					bus.Request(from, topic, body, again)
				}
			}
			b.ResetTimer()
			from.Post(func() { again(bus.Message[[]byte]{}, nil) })
			must(b, <-finished)
			b.StopTimer()
		})
		b.Run(fmt.Sprint(size, "B/nats"), func(b *testing.B) {
			from := bareNATS(b, func(m *nats.Msg) { _ = m.Respond(m.Data) })
			for b.Loop() {
				_, err := from.Request("bench", body, patience)
				must(b, err)
			}
		})
	}
}

func BenchmarkTypedRoundTrip(b *testing.B) {
	for _, ranges := range []int{10, 1080, 100_000} {
		b.Run(fmt.Sprint(ranges, " ranges"), func(b *testing.B) {
			all := nodes(b, 2)
			readings.Subscribe(all[1].endpoint(), func(m bus.Message[reading]) { m.Reply(m.Body.Volts) })
			all[1].sync(b)
			from, body := all[0].endpoint(), reading{Ranges: make([]float32, ranges)}
			for b.Loop() {
				_, err := bus.Call[float64](b.Context(), from, readings, body)
				must(b, err)
			}
		})
	}
}

// bareNATS is NATS as it is usually embedded: a hub and a leaf node, each with
// an in-process client. Like a cluster's, its link has TLS.
func bareNATS(b *testing.B, handle nats.MsgHandler) *nats.Conn {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	proving, trusting := &tls.Config{Certificates: issuer.TLS.Certificates}, issuer.Client().Transport.(*http.Transport).TLSClientConfig
	start := func(leaf server.LeafNodeOpts) (*server.Server, *nats.Conn) {
		s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, NoSigs: true, NoLog: true, MaxPayload: 2 << 20, LeafNode: leaf})
		must(b, err)
		s.Start()
		b.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		eventually(b, "NATS starts", func() bool { return s.ReadyForConnections(time.Second) })
		conn, err := nats.Connect("", nats.InProcessServer(s))
		must(b, err)
		b.Cleanup(conn.Close)
		return s, conn
	}
	hub, to := start(server.LeafNodeOpts{Host: "127.0.0.1", Port: -1, TLSConfig: proving, Compression: server.CompressionOpts{Mode: server.CompressionOff}})
	state, err := hub.Varz(nil)
	must(b, err)
	address := &url.URL{Scheme: "nats", Host: net.JoinHostPort("127.0.0.1", fmt.Sprint(state.LeafNode.Port))}
	leaf, from := start(server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{{URLs: []*url.URL{address}, TLSConfig: trusting}}})
	_, err = to.Subscribe("bench", handle)
	must(b, err)
	eventually(b, "the leaf knows the subscriber", func() bool { return leaf.GlobalAccount().SubscriptionInterest("bench") })
	return from
}
