package js_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// bodies runs a benchmark for each kind and size of body.
func bodies(b *testing.B, run func(b *testing.B, kind string, body []byte)) {
	const record = `{"id":12345,"name":"a short name","tags":["a","b"],"price":9.75,"sold":true,"note":"some more text"}`
	for _, kind := range []string{"text", "bytes", "json"} {
		for _, size := range []int{100, 10_000, 1_000_000} {
			body := bytes.Repeat([]byte("x"), size)
			if kind == "json" {
				body = []byte("[" + strings.Repeat(record+",", size/len(record)-1) + record + "]")
			}
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				b.ReportAllocs()
				run(b, kind, body)
			})
		}
	}
}

// BenchmarkBusEcho is a request from Go to a script, with the body as a bridge gives it, and its reply.
func BenchmarkBusEcho(b *testing.B) {
	bodies(b, func(b *testing.B, kind string, raw []byte) {
		h := newHost(b, runtime.Options{})
		h.run(`bus.consumer("echo", (m) => m.reply(m.body))`)
		body := map[string]any{"text": string(raw), "bytes": raw, "json": json.RawMessage(raw)}[kind]
		for b.Loop() {
			if _, err := bus.Call[any](b.Context(), h.endpoint, bus.At[any]("echo"), body); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkHTTPEcho(b *testing.B) {
	bodies(b, func(b *testing.B, kind string, body []byte) {
		h := newHost(b, runtime.Options{})
		h.run(`say(carctl.http.listen(0, (r) => r.` + kind + `()).port)`)
		url := "http://127.0.0.1:" + next(h, h.said)
		for b.Loop() {
			response, err := http.Post(url, "text/plain", bytes.NewReader(body))
			if err != nil {
				b.Fatal(err)
			}
			n, err := io.Copy(io.Discard, response.Body)
			if response.Body.Close(); n != int64(len(body)) {
				b.Fatal(response.Status, n, err)
			}
		}
	})
}
