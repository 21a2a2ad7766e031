package motor

import (
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

func TestASilentGateStopsTheMotorWithin300msOfRealTime(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	tree := gpiotest.NewSysfs(t, gpiotest.Pi5)
	board := gpio.Open(tree.Root)
	defer board.Close()
	rt := runtime.New(runtime.Options{})
	defer rt.Close()
	_, err := rt.Deploy(runtime.Spec{Name: "motor", Worker: true}, runtime.Use(&Verticle{Config: decode(braked + "arming_seconds = 0"), Board: board}))
	must(err)
	if got := tree.Pulse(13); got != 1500 {
		t.Fatalf("started with %v us", got)
	}

	gate := rt.Bus().Endpoint(bus.EndpointOptions{Name: "gate"})
	must(topic.DriveOut.Claim(gate))
	sent := rt.Now()
	must(topic.DriveOut.Publish(gate, topic.Output{Throttle: 0.3, Deadline: topic.TickAt(sent + 250*ms)}))
	for _, want := range []gpio.Micros{1650, 1500} {
		for tree.Pulse(13) != want {
			if rt.Now()-sent > 300*ms {
				t.Fatalf("the pulse is %v us, want %v", tree.Pulse(13), want)
			}
			time.Sleep(ms)
		}
	}
}
