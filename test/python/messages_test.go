//go:build system

package python

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
)

// BenchmarkEcho times a request from Go that a Python handler answers with the same text.
func BenchmarkEcho(b *testing.B) {
	needPython(b)
	n := newNode(b)
	n.run(b, write(b, "echo.py", "import carctl\ncarctl.subscribe('echo', lambda message: message.body)"))
	for _, size := range []int{100, 1000, 10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprintf("%dB", size), func(b *testing.B) {
			text := strings.Repeat("x", size)
			b.SetBytes(int64(size))
			for b.Loop() {
				if reply, err := bus.Call[string](b.Context(), n, bus.At[string]("echo"), text); err != nil || reply.Body != text {
					b.Fatalf("%d bytes came back: %v", len(reply.Body), err)
				}
			}
		})
	}
}
