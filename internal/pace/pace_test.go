package pace

import (
	"bytes"
	"context"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestReadingTakesAsLongAsItsBytesOrItsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const perSecond = 100 * ReadBytes
		for name, from := range map[string]io.Reader{
			"large reads": bytes.NewReader(make([]byte, 3*perSecond)),
			"tiny reads":  iotest.OneByteReader(bytes.NewReader(make([]byte, 300))),
		} {
			start := time.Now()
			_, err := io.Copy(io.Discard, New(t.Context(), perSecond).Reader(from))
			if took := time.Since(start).Round(time.Millisecond); err != nil || took != 2900*time.Millisecond {
				t.Errorf("%s took %v: %v", name, took, err)
			}
		}
	})
}

func TestWaitingEndsWithTheConnection(t *testing.T) {
	alive, hangUp := context.WithCancel(t.Context())
	hangUp()
	if New(alive, 1).Wait(1000) == nil || New(alive, 0).Wait(1000) != nil {
		t.Error("want an error with a limit, and none without")
	}
}
