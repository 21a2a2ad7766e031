package speedcurve

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/carctl/carctl/topic"
)

// steps is the number of throttles, which are evenly spaced up to the car's limit.
const steps = 5

// guide is the state of the drive. It does no I/O.
type guide struct {
	chassis topic.Chassis
	sensor  topic.Sensor
	state   topic.State

	phase    topic.CurvePhase
	metres   float64 // between the marks; 0 if the sensor measures
	measured []step
	coasting float64
	note     string
	try      *try // nil while the car is not doing as asked
}

type step struct {
	throttle float64 // as a share of the motor's range
	speed    float64
	lag      float64 // 0 if it did not show
}

// throttle returns the share of the limit that the driver should send.
func (g *guide) throttle() float64 {
	if g.phase != topic.CurveRunning {
		return 0
	}
	return float64(len(g.measured)+1) / steps
}

func (g *guide) fastest() float64 {
	if len(g.measured) == 0 {
		return 0
	}
	return g.measured[len(g.measured)-1].speed
}

func (g *guide) actions() (actions []topic.CurveAction) {
	offer := func(action topic.CurveAction, possible bool) {
		if possible {
			actions = append(actions, action)
		}
	}
	idle, done := g.phase == topic.CurveIdle, g.phase == topic.CurveDone
	offer(topic.CurveBegin, idle)
	offer(topic.CurveReady, g.phase == topic.CurvePlacing)
	offer(topic.CurveSave, done && g.fastest() > 0)
	offer(topic.CurveStill, g.metres > 0 && !done && g.fastest() == 0)
	offer(topic.CurveBack, len(g.measured) > 0)
	offer(topic.CurveFinish, !done && g.fastest() > 0)
	offer(topic.CurveCancel, !idle)
	return actions
}

// act carries out a request, but leaves the saving to its caller.
func (g *guide) act(r topic.CurveRequest) error {
	switch {
	case !slices.Contains(g.actions(), r.Action):
		return fmt.Errorf("%.20q is not possible now; choose from %v", r.Action, g.actions())
	case r.Action == topic.CurveBegin && r.Metres == 0 && g.sensor == "":
		return errors.New("this car has no encoder or lidar; measure the distance between two marks, and give it in metres")
	}
	g.note, g.try = "", nil
	switch r.Action {
	case topic.CurveBegin:
		g.metres = r.Metres
		g.next()
	case topic.CurveReady:
		g.phase = topic.CurveRunning
	case topic.CurveStill:
		g.record(0, 0)
	case topic.CurveBack:
		g.measured, g.coasting = g.measured[:len(g.measured)-1], 0
		g.next()
	case topic.CurveFinish:
		g.phase = topic.CurveDone
	case topic.CurveCancel:
		*g = guide{chassis: g.chassis, sensor: g.sensor, state: g.state, phase: topic.CurveIdle}
	case topic.CurveSave:
	}
	return nil
}

// record takes a step's speed, unless it is well below the one before.
func (g *guide) record(speed, lag float64) {
	if g.note = ""; speed < 0.9*g.fastest() {
		g.retry("That was slower than with less throttle. Check the battery and the floor, or measure the last step again.")
		return
	}
	throttle := float64(len(g.measured)+1) / steps * g.state.Limit
	g.measured = append(g.measured, step{throttle, max(speed, g.fastest()), lag})
	g.next()
}

func (g *guide) retry(note string) {
	g.note = note
	g.next()
}

func (g *guide) next() {
	switch g.try = nil; {
	case len(g.measured) < steps && g.metres > 0:
		g.phase = topic.CurvePlacing
	case len(g.measured) < steps:
		g.phase = topic.CurveRunning
	case g.metres == 0 && g.fastest() > 0:
		g.phase = topic.CurveCoasting
	default:
		g.phase = topic.CurveDone
	}
}

func (g *guide) status() topic.Curve {
	c := topic.Curve{
		Phase: g.phase, Sensor: g.sensor, Throttle: g.throttle(), Prompt: g.prompt(), Note: g.note, Actions: g.actions(),
		Points: [][2]float64{}, Coasting: round(g.coasting, 2),
	}
	if g.phase == topic.CurveIdle {
		c.Points = append(c.Points, g.chassis.SpeedCurve...)
	}
	var lags []float64
	for _, s := range g.measured {
		if c.Points = append(c.Points, [2]float64{round(s.throttle, 4), round(s.speed, 2)}); s.lag > 0 {
			lags = append(lags, s.lag)
		}
	}
	if slices.Sort(lags); len(lags) > 0 {
		c.Lag = round(lags[len(lags)/2], 2)
	}
	return c
}

func (g *guide) prompt() string {
	step := fmt.Sprintf("Step %d of %d: ", len(g.measured)+1, steps)
	switch {
	case g.phase == topic.CurveIdle:
		return "Pilots and automatic braking work better once the car knows its speed at each throttle. Find a long, clear, level floor."
	case g.phase == topic.CurvePlacing:
		return step + "stand the car at the first mark, facing the second."
	case g.phase == topic.CurveRunning && g.metres > 0:
		return step + "hold the button, and let go just as the car passes the second mark."
	case g.phase == topic.CurveRunning:
		return step + "hold the button, and steer gently. Let go to turn round."
	case g.phase == topic.CurveCoasting:
		return "Let the car roll to a stop, and brake only if you must."
	case g.fastest() == 0:
		return "The car was not seen to move. Check its battery, its limit, and the sensor's wires."
	default:
		return "The curve is measured. Saving it stops the car."
	}
}

func round(figure float64, decimals int) float64 {
	return math.Round(figure*math.Pow10(decimals)) / math.Pow10(decimals)
}
