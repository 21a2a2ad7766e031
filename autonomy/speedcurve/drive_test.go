package speedcurve_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy/speedcurve"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race/racetest"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// driver does what the page does, in a car whose file has none of its true figures.
type driver struct {
	*racetest.Seat
	t     *testing.T
	curve topic.Curve
	held  bool
}

var start = grid.Pose{Point: grid.Point{X: 2 - racetest.HallLength}}

func sit(t *testing.T, change func(*sim.Car), posts ...grid.Point) *driver {
	t.Helper()
	hardware := racetest.Car(t, "hobby")
	hardware.Chassis.SpeedCurve = [][2]float64{{0.07, 0}, {0.12, 1.1}, {0.2, 2.4}, {0.3, 3.3}, {1, 9}}
	change(&hardware)
	world := sim.NewWorld(hardware, racetest.Hall(posts...))
	world.Place(start)
	d := &driver{t: t, Seat: racetest.Sit(t, world, func(o *car.Options) {
		o.Config.Chassis.SpeedCurve, o.Config.Chassis.Lag, o.Config.Chassis.Coasting = nil, 0, 0
	})}
	topic.CurveStatus.Subscribe(d, func(m bus.Message[topic.Curve]) {
		d.curve = m.Body
		d.hold(d.held)
	})
	return d
}

func withEncoder(c *sim.Car) { c.Sensors = sensor.Config{Encoder: c.Sensors.Encoder} }

func withLidar(c *sim.Car) { c.Sensors = sensor.Config{Lidar: c.Sensors.Lidar} }

func withNothing(c *sim.Car) { c.Sensors = sensor.Config{} }

func (d *driver) hold(held bool) {
	if d.held, d.Stick.Throttle = held, 0; held {
		d.Stick.Throttle = d.curve.Throttle
	}
}

func (d *driver) ask(action topic.CurveAction, metres float64) error {
	_, err := racetest.Ask[topic.Curve](d.Seat, topic.CurveAct, topic.CurveRequest{Action: action, Metres: metres})
	return err
}

func (d *driver) act(action topic.CurveAction, metres float64) {
	d.t.Helper()
	if err := d.ask(action, metres); err != nil {
		d.t.Fatal(err)
	}
}

func (d *driver) runToTheEnd() {
	d.t.Helper()
	d.hold(true)
	d.Until(30*time.Second, "the last step", func() bool {
		if d.State.Throttle > d.State.Limit {
			d.t.Fatalf("the throttle is past the limit: %+v", d.State)
		}
		return d.curve.Phase == topic.CurveDone
	})
}

// checkCurve takes the error allowed as a share of each speed.
func (d *driver) checkCurve(share float64) {
	d.t.Helper()
	d.t.Logf("measured %v, lag %v, coasting %v", d.curve.Points, d.curve.Lag, d.curve.Coasting)
	if len(d.curve.Points) != 5 || d.curve.Points[4][0] != d.State.Limit {
		d.t.Fatalf("want five steps up to the limit: %+v", d.curve)
	}
	for _, p := range d.curve.Points {
		if truth := d.World.Car.Chassis.SpeedAt(p[0]); math.Abs(p[1]-truth) > share*truth {
			d.t.Errorf("at %v it measured %v m/s, and the car does %.2f", p[0], p[1], truth)
		}
	}
}

func TestASensorMeasuresTheSimulatedCar(t *testing.T) {
	for name, fit := range map[string]func(*sim.Car){"encoder": withEncoder, "lidar": withLidar} {
		t.Run(name, func(t *testing.T) {
			var posts []grid.Point // a bare corridor looks the same at any speed
			for x := -18.0; x < racetest.HallLength; x += 3 {
				posts = append(posts, grid.Point{X: x, Y: 2}, grid.Point{X: x + 1, Y: -2.5})
			}
			d := sit(t, fit, posts...)
			d.act(topic.CurveBegin, 0)
			d.runToTheEnd()
			d.checkCurve(0.06) // the encoder's scale is up to 3% out
			// The simulated car loses 1.2 m/s² at neutral, and a quarter of its speed each second besides.
			if c := d.curve; math.Abs(c.Lag-0.7) > 0.1 || c.Coasting < 1.2 || c.Coasting > 1.6 {
				t.Errorf("the lag is %v, and coasting %v", c.Lag, c.Coasting)
			}
		})
	}
}

func TestTimingTwoMarksMeasuresACarWithNoSensor(t *testing.T) {
	const metres = 10
	d := sit(t, withNothing)
	if err := d.ask(topic.CurveBegin, 0); err == nil || !strings.Contains(err.Error(), "two marks") {
		t.Errorf("beginning with no distance gave %v", err)
	}
	d.act(topic.CurveBegin, metres)
	d.act(topic.CurveStill, 0)

	d.act(topic.CurveReady, 0)
	d.hold(true)
	d.Wait(300 * time.Millisecond)
	d.hold(false)
	d.Until(time.Second, "a slip of the finger to be refused", func() bool { return strings.Contains(d.curve.Note, "too short") })

	for d.curve.Phase == topic.CurvePlacing {
		d.World.Place(start)
		d.act(topic.CurveReady, 0)
		d.hold(true)
		d.Until(20*time.Second, "the second mark", func() bool { return d.World.Motion().X >= start.X+metres })
		d.hold(false)
		d.Until(time.Second, "the step's end", func() bool { return d.curve.Phase != topic.CurveRunning })
	}
	d.checkCurve(0.06) // it takes the default lag for the car's
}

func TestNothingMovesOrCountsUnlessTheDriverHolds(t *testing.T) {
	d := sit(t, withEncoder)
	d.act(topic.CurveBegin, 0)
	d.Wait(5 * time.Second)
	if len(d.curve.Points) > 0 || d.World.Truth().ThrottleUS != 1500 {
		t.Fatalf("got %+v, %+v", d.curve, d.World.Truth())
	}
	d.hold(true)
	d.Until(10*time.Second, "three steps", func() bool { return len(d.curve.Points) == 3 })
	d.Wait(time.Second)
	d.hold(false)
	d.Wait(5 * time.Second)
	if len(d.curve.Points) != 3 || d.World.Motion().Speed != 0 {
		t.Fatalf("got %+v, %+v", d.curve, d.World.Truth())
	}
	d.World.Place(start)
	d.act(topic.CurveBack, 0)
	d.runToTheEnd()
	d.checkCurve(0.06)
}

func TestAStepThatIsSpoiltDoesNotCount(t *testing.T) {
	for note, spoil := range map[string]func(*driver){
		"bend": func(d *driver) { d.Stick.Steer = 0.8 },
		"a slow zone": func(d *driver) {
			_ = topic.DriveLimit.Send(d, topic.Limit{Name: "a slow zone", Seconds: 10, Forward: 0.1})
		},
		"encoder gives no speed": func(d *driver) {
			_ = topic.SimSetFaults.Send(d, topic.Faults{Dropout: []topic.Sensor{topic.Encoder}})
		},
	} {
		t.Run(note, func(t *testing.T) {
			d := sit(t, withEncoder)
			d.act(topic.CurveBegin, 0)
			d.hold(true)
			d.Until(10*time.Second, "two steps", func() bool { return len(d.curve.Points) == 2 })
			d.Wait(200 * time.Millisecond)
			spoil(d)
			d.Until(5*time.Second, "the note", func() bool { return strings.Contains(d.curve.Note, note) })
			if len(d.curve.Points) != 2 {
				t.Errorf("got %+v", d.curve)
			}
		})
	}
}

func TestACarThatNeverMovesHasNothingToSave(t *testing.T) {
	d := sit(t, func(c *sim.Car) {
		withEncoder(c)
		c.Chassis.SpeedCurve = [][2]float64{{0.5, 0}, {1, 5}}
	})
	d.act(topic.CurveBegin, 0)
	d.runToTheEnd()
	if slices.Contains(d.curve.Actions, topic.CurveSave) || d.ask(topic.CurveSave, 0) == nil || !strings.Contains(d.curve.Prompt, "not seen to move") {
		t.Errorf("got %+v", d.curve)
	}
}

func TestOnlyTheDriverLeadsTheDrive(t *testing.T) {
	rt := runtime.New(runtime.Options{Lockstep: true})
	t.Cleanup(func() { _ = rt.Close() })
	if _, err := rt.Deploy(runtime.Spec{Name: "speed-curve"}, runtime.Use(&speedcurve.Verticle{Sensor: topic.Encoder})); err != nil {
		t.Fatal(err)
	}
	seated, spectator := rt.Bus().Endpoint(bus.EndpointOptions{Name: "driver"}), rt.Bus().Endpoint(bus.EndpointOptions{Name: "spectator"})
	if err := errors.Join(topic.CarState.Claim(seated), topic.CarState.Publish(seated, topic.State{Driver: seated.Origin().ID})); err != nil {
		t.Fatal(err)
	}
	var answers []error
	for _, who := range []*bus.Endpoint{spectator, seated} {
		rt.Advance(time.Second)
		bus.Request(who, topic.CurveAct, topic.CurveRequest{Action: topic.CurveBegin}, func(_ bus.Message[topic.Curve], err error) { answers = append(answers, err) })
	}
	rt.Advance(time.Second)
	if len(answers) != 2 || answers[0] == nil || answers[1] != nil {
		t.Errorf("the spectator and the driver got %v", answers)
	}
}
