package safety_test

import (
	"testing"

	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/topic"
)

func TestTheDriverSetsAPilotsSpeedWhileItDrives(t *testing.T) {
	b := piloted(t)
	b.refused(b.Mode(b.now, spectator, topic.Mode{Mode: "test", Speed: new(0.1)}), safety.ErrNotDriver)
	for _, speed := range []float64{0.4, 0, 1} {
		b.ok(b.Mode(b.now, driver, topic.Mode{Adjust: true, Speed: &speed}))
		b.expect(topic.Armed, 0.5*speed, "")
		if s := b.State(); s.Mode != "test" || s.PilotSpeed != speed {
			t.Errorf("at %v: %+v", speed, s)
		}
	}
	b.half()
	b.rest()
	if b.ok(b.Mode(b.now, driver, topic.Mode{Adjust: true})); b.State().Mode != topic.Manual {
		t.Error("a late adjustment undid the takeover")
	}
	if (topic.Mode{Mode: "test", Speed: new(1.1)}).Validate() == nil {
		t.Error("a speed past the car's limit is valid")
	}
}

func steeringOnly(t *testing.T) *bench {
	b := piloted(t)
	b.ok(b.Mode(b.now, driver, topic.Mode{Mode: "test", SteeringOnly: true}))
	b.expect(topic.Armed, 0, "")
	return b
}

func TestSteeringOnlyLeavesThePedalsToTheDriver(t *testing.T) {
	b := steeringOnly(t)
	tick := topic.TickAt(b.now)
	b.ok(b.Pilot(b.now, robot, topic.Command{Tick: tick, Steer: 0.3, Brake: 1}))
	b.half()
	b.expect(topic.Armed, 0.25, "")
	b.ok(b.Manual(b.now, driver, topic.Command{Tick: tick, Brake: 0.6}))
	if s := b.State(); s.Mode != "test" || !s.SteeringOnly || s.Steer != 0.3 || s.Brake != 0.6 {
		t.Fatalf("%+v", s)
	}
	b.ok(b.Manual(b.now, driver, topic.Command{Tick: tick, Steer: -0.2}))
	if s := b.State(); s.Mode != topic.Manual || s.SteeringOnly || s.Steer != -0.2 {
		t.Errorf("steering did not take over: %+v", s)
	}
}

func TestTheDriversThrottleEndsWhenThePilotStopsSteering(t *testing.T) {
	b := steeringOnly(t)
	b.pass(safety.CommandLife, b.half)
	b.expect(topic.Holding, 0, "no fresh commands from the test pilot")
	b.pass(safety.ShortHold, b.half)
	b.pass(100*ms, func() { b.half(); b.fly() })
	b.expect(topic.Holding, 0, "let go of the throttle")
}

func TestALostPilotBrakesAndThenDisarms(t *testing.T) {
	for _, b := range []*bench{piloted(t), steeringOnly(t)} {
		both := func() { b.rest(); b.fly() }
		b.Offer(b.now, robot, topic.Offer{Name: "test", Lost: "no line in sight"})
		b.pass(safety.LongHold-10*ms, both)
		if b.expect(topic.Armed, 0, "no line in sight"); b.Output().Brake != 1 {
			t.Errorf("no brake: %+v", b.Output())
		}
		b.pass(10*ms, both)
		b.expect(topic.Disarmed, 0, "no line in sight")
	}
}

func TestAPilotThatFindsItsWayAgainDrivesOn(t *testing.T) {
	b := piloted(t)
	both := func() { b.rest(); b.fly() }
	for range 3 {
		b.Offer(b.now, robot, topic.Offer{Name: "test", Lost: "no line in sight"})
		b.pass(safety.LongHold/2, both)
		b.Offer(b.now, robot, topic.Offer{Name: "test"})
		b.pass(100*ms, both)
		b.expect(topic.Armed, 0.5, "")
	}
}

func TestOnlyThePilotsCurrentEpochIsAccepted(t *testing.T) {
	b := piloted(t)
	command := topic.Command{Tick: topic.TickAt(b.now), Throttle: 0.2}
	b.Offer(b.now, robot, topic.Offer{Name: "test", Epoch: 1})
	b.refused(b.Pilot(b.now, robot, command), safety.ErrVoid)
	command.Epoch = 1
	b.ok(b.Pilot(b.now, robot, command))
	b.expect(topic.Armed, 0.1, "")
}
