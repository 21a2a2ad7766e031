package raceline_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/plan"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

func TestItTakesAMapAPoseAndNewParametersWhileItRuns(t *testing.T) {
	track := bean(2.4)
	world := sim.NewWorld(must(sim.CarNamed("f1tenth")), track)
	start := *beside(track, 3, 0, math.Pi) // with no centre line given, either way round will do
	world.Place(start)
	rt := runtime.New(runtime.Options{Lockstep: true})
	defer rt.Close()
	page := rt.Bus().Endpoint(bus.EndpointOptions{Name: "page"})
	var status topic.Pilot
	topic.PilotStatus.Subscribe(page, func(m bus.Message[topic.Pilot]) { status = m.Body })
	must(rt.Deploy(runtime.Spec{Name: "stand-in"}, runtime.Use(&race.StandIn{Pilot: "raceline"})))
	options := must(car.Simulate(rt, world))
	options.Piloting.Pilots = []autonomy.Definition{must(autonomy.Lookup("raceline"))}
	must(car.Assemble(rt, options))

	expect := func(sent error, refusal string) {
		t.Helper()
		if rt.Advance(time.Second); sent != nil || !strings.Contains(status.Refusal, refusal) {
			t.Fatalf("want a refusal for %q; got %q, %v", refusal, status.Refusal, sent)
		}
	}
	expect(nil, "needs a map")
	expect(autonomy.NewCourse.Publish(page, autonomy.Course{Map: track.Map}), "does not know where the car is")
	expect(topic.PilotHint.Publish(page, topic.Pose{X: start.X + 0.3, Y: start.Y, Yaw: start.Yaw - 0.2}), "")
	rt.Advance(2 * time.Second)

	const margin = 0.6
	bus.Request(page, topic.PilotTune("raceline"), topic.Tuning{Values: autonomy.Values{"margin": margin, "grip": 0.5}}, func(bus.Message[topic.Pilot], error) {})
	rt.Advance(3 * time.Second)
	for range 50 {
		rt.Advance(100 * time.Millisecond)
		m := world.Motion()
		if room := plan.Room(track.Field, world.Car.Chassis, m.Pose); room < margin-0.1 || m.Speed < 2 || m.YawRate*m.Speed < -7.5 {
			t.Fatalf("after tuning it has %.2f m of room, at %+v: %q", room, m, status.Lost)
		}
	}
	var line topic.Line
	bus.Request(page, topic.PilotLine("raceline"), topic.Empty{}, func(m bus.Message[topic.Line], _ error) { line = m.Body })
	rt.Advance(sim.Step)
	var points []grid.Point
	for _, p := range line.Points {
		points = append(points, grid.Point{X: p[0], Y: p[1]})
	}
	if _, off := must(grid.NewPath(points)).Project(world.Motion().Point); math.Abs(off) > 0.1 || world.Truth().Collisions > 0 {
		t.Errorf("it is %.2f m off the line that it shows, after %d collisions", off, world.Truth().Collisions)
	}
}
