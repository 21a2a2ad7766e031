package sensor

import (
	"math"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

const ms = time.Millisecond

func pin(number int) gpio.Address { return gpio.Address{Kind: gpio.GPIO, Pin: number} }

func TestAnEchosWidthIsARange(t *testing.T) {
	var timer echoTimer
	if _, ended := timer.feed(Edge{At: ms}); ended {
		t.Error("a pulse whose start was missed counted")
	}
	for width, want := range map[time.Duration]float64{5800 * time.Microsecond: 1, 580 * time.Microsecond: 0.1, 38 * ms: 0} {
		timer.feed(Edge{Rising: true, At: time.Hour})
		if metres, ended := timer.feed(Edge{At: time.Hour + width}); !ended || math.Abs(metres-want) > 0.01*want {
			t.Errorf("%v gave %v m", width, metres)
		}
	}
}

func TestACoarseWheelReadsSteadilyAndThenStops(t *testing.T) {
	w := wheel{config: EncoderConfig{Pin: pin(17), MetresPerPulse: 0.1}}
	for now := ms; now <= 2000*ms; now += ms {
		if phase := now % (70 * ms); now < 1000*ms && (phase == 0 || phase == 10*ms) {
			w.feed(now, Edge{Pin: 17, Rising: phase == 0, At: time.Hour + now})
		}
		if now%topic.Period != 0 {
			continue
		}
		switch speed := w.read(now); {
		case now > 140*ms && now < 1000*ms && math.Abs(speed-0.1/0.07) > 1e-9, now > 1200*ms && speed > 0.5, now > 1500*ms && speed != 0:
			t.Fatalf("%v m/s at %v", speed, now)
		}
	}
}

func TestQuadratureGivesDirectionAndIgnoresRocking(t *testing.T) {
	aUp, aDown, bUp, bDown := Edge{Pin: 1, Rising: true}, Edge{Pin: 1}, Edge{Pin: 2, Rising: true}, Edge{Pin: 2}
	for want, cycle := range map[float64][4]Edge{
		2.5: {aUp, bUp, aDown, bDown}, -2.5: {bUp, aUp, bDown, aDown}, 0: {bDown, aUp, aDown, bUp},
	} {
		w := wheel{config: EncoderConfig{Pin: pin(1), PinB: pin(2), MetresPerPulse: 0.01}}
		var speed float64
		for i := range 60 {
			edge := cycle[i%4]
			edge.At = time.Duration(i) * ms
			if w.feed(edge.At, edge); i%20 == 19 {
				speed = w.read(edge.At)
			}
		}
		if math.Abs(speed-want) > 1e-9 {
			t.Errorf("%v, not %v", speed, want)
		}
	}
}

func TestABrakeThatBacksTheCarUpIsSeenAsReverse(t *testing.T) {
	var h heading
	var signed float64
	for _, speed := range []float64{3, 2, 1, 0.4} {
		if signed = h.sign(speed, topic.Output{Brake: 1}); signed != speed {
			t.Errorf("%v while slowing at %v", signed, speed)
		}
	}
	if signed = h.sign(0.8, topic.Output{Brake: 1}); signed != -0.8 {
		t.Errorf("%v once it gains speed under the brake", signed)
	}
}
