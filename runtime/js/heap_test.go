package js_test

import (
	"runtime/debug"
	"testing"
	"time"

	"github.com/carctl/carctl/runtime"
)

func TestATurnThatHoardsIsInterrupted(t *testing.T) {
	h := lockstep(t)
	h.options.MemoryLimit, h.options.Limit = 16<<20, patience
	h.run(`bus.consumer("go", () => {
		const kept = []; for (let i = 0; i < 1000; i++) kept.push("x".repeat(1e6)) })`)
	_, err := h.ask("go", nil)
	wantError(t, err, "main.js:2: the script was interrupted: it took more than 16 MiB")
}

func TestALeakOverManyTurnsIsInterrupted(t *testing.T) {
	debug.FreeOSMemory()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(32 << 20))
	h := newHost(t, runtime.Options{})
	h.run(`const kept = []; setInterval(() => kept.length < 100 && kept.push("x".repeat(1e6)), 1)`)
	wantError(t, next(h, h.errors), "main.js", "the script was interrupted: the process holds")
	for end := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if _, err := h.try(""); err == nil {
			return
		} else if time.Now().After(end) {
			t.Fatal("scripts never ran again:", err)
		}
	}
}

func TestGuardedBuiltInsBehaveAsBefore(t *testing.T) {
	h := lockstep(t)
	h.run(`class Mine extends Uint8Array {}
	bus.consumer("bytes", ({ body }) => say([body instanceof Uint8Array, body.constructor === Uint8Array, body.buffer instanceof ArrayBuffer, ...body.slice(1)]))
	bus.send("bytes", Uint8Array.of(1, 2))
	say([new Mine(1).map((x) => x) instanceof Mine, Float32Array.name, Float32Array.BYTES_PER_ELEMENT, new Int16Array(new ArrayBuffer(8), 2).length,
		ArrayBuffer.isView(new Int8Array()), "ab".repeat(2).padStart(5, "-"), Array.from({ length: 2 }, (_, i) => i).fill(7, 1), Object.keys(Array.prototype)])`)
	h.hears(`[true,"Float32Array",4,3,true,"-abab",[0,7],[]]`, `[true,true,true,2]`)
}
