package autonomy_test

import (
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

func TestAPilotThatIsTooSlowRefusesUntilTheBoardIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rt := runtime.New(runtime.Options{Log: slog.New(slog.DiscardHandler)})
		defer rt.Close()
		var refusal atomic.Value
		var step atomic.Int64
		step.Store(int64(120 * time.Millisecond))
		gate := rt.Bus().Endpoint(bus.EndpointOptions{})
		topic.PilotOffer.Subscribe(gate, func(m bus.Message[topic.Offer]) { refusal.Store(m.Body.Refusal) })
		gate.Every(50*time.Millisecond, func() { _ = topic.SensorScan.Publish(gate, topic.Scan{Tick: topic.TickAt(gate.Now())}) })
		p := &spy{fault: func() error {
			time.Sleep(time.Duration(step.Load()))
			return nil
		}}
		v := &autonomy.Verticle{Definition: p.needing(autonomy.Lidar), Fitted: autonomy.Lidar}
		if _, err := rt.Deploy(runtime.Spec{Name: "pilot", Worker: true}, runtime.Use(v)); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Second)
		if got := refusal.Load().(string); !strings.Contains(got, "too slow for this board: a step takes 120 ms") {
			t.Errorf("got %q", got)
		}
		step.Store(int64(30 * time.Millisecond))
		time.Sleep(11 * time.Second)
		if got := refusal.Load(); got != "" {
			t.Errorf("got %q", got)
		}
	})
}
