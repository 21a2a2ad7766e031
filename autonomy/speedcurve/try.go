package speedcurve

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/carctl/carctl/topic"
)

const (
	longestTry   = settledLags*longestLag + 1 // s
	shortestRun  = 1                          // s between the marks
	fitPeriod    = 0.2                        // s
	silence      = 1.5                        // s without a reading that end a try
	mostSteering = 0.3                        // as a mean share of full lock: a bend slows the car
	clearRise    = 0.4                        // m/s that a step must gain for its lag to show
	rolledOut    = 0.3                        // m/s, below which an encoder's pulses are too few
)

// try is one unbroken stretch in which the gate lets through what was asked for.
type try struct {
	trace
	began, heard, fitted float64 // s on the car's clock
	steering, states     float64
}

func seconds(t topic.Tick) float64 { return t.Time().Seconds() }

// follow takes the gate's state, which says what the motor really gets.
func (g *guide) follow(s topic.State) {
	if g.state = s; g.phase != topic.CurveRunning && g.phase != topic.CurveCoasting {
		return
	}
	now, driven := seconds(s.Tick), s.Status == topic.Armed && s.Mode == topic.Manual
	asAsked := driven && s.Brake == 0 && math.Abs(s.Throttle-g.throttle()*s.Limit) < 1e-6
	switch t := g.try; {
	case asAsked && t == nil:
		g.try = &try{began: now, heard: now}
	case asAsked:
		t.steering, t.states = t.steering+math.Abs(s.Steer), t.states+1
		if g.metres == 0 && now-t.heard > silence {
			g.fellSilent()
		}
	case g.phase == topic.CurveCoasting && (t != nil || !driven || s.Brake > 0):
		g.phase, g.try = topic.CurveDone, nil
	case t == nil:
	case s.Reason != "":
		g.retry("That try was cut short: " + s.Reason + ".")
	case g.metres == 0:
		g.try = nil
	case s.Throttle > 0 || now-t.began < shortestRun:
		g.retry("That run was too short to time. Hold all the way, or begin again with the marks further apart.")
	default:
		g.record(timedSpeed(g.metres, now-t.began, g.chassis.Lag), 0)
	}
}

// fellSilent ends a try without readings. An encoder gives none while the motor is driven and the wheel stands.
func (g *guide) fellSilent() {
	switch t := g.try; {
	case g.phase == topic.CurveCoasting:
		g.phase, g.try = topic.CurveDone, nil
	case g.sensor == topic.Encoder && g.fastest() == 0 && (len(t.speeds) == 0 || stat.Mean(t.speeds, nil) < standing):
		g.record(0, 0)
	default:
		g.retry("The " + string(g.sensor) + " gives no speed. Check it, or cancel and time the car between two marks.")
	}
}

// read takes a measured speed.
func (g *guide) read(tick topic.Tick, speed float64) {
	t, now := g.try, seconds(tick)
	if t == nil || g.metres > 0 || now < t.began {
		return
	}
	t.heard = now
	t.add(now, speed)
	switch {
	case g.phase == topic.CurveCoasting && (speed < rolledOut || t.seconds() > 2*longestTry):
		g.phase, g.coasting, g.try = topic.CurveDone, t.coasting(), nil
	case g.phase == topic.CurveRunning && t.seconds() >= shortestStep && now-t.fitted >= fitPeriod:
		t.fitted = now
		g.judge(t)
	}
}

// judge ends a step once its speed has settled.
func (g *guide) judge(t *try) {
	a, mean := t.fit(), stat.Mean(t.speeds, nil)
	switch {
	case math.Abs(mean) < standing:
		g.record(0, 0)
	case mean < 0:
		g.retry("The car seems to go backward. Check the throttle's calibration, and the sensor's mounting.")
	case t.steering > mostSteering*t.states:
		g.retry("That bend slowed the car. Keep straighter.")
	case a.scatter > 0.15+0.1*mean || t.seconds() > longestTry:
		g.retry("The speed was too uneven to measure.")
	case t.seconds() < settledLags*a.lag:
	case a.rise < -clearRise: // it came in too fast, and a car does not slow as it speeds up
		g.try = nil
	case a.rise < clearRise:
		g.record(a.settled, 0)
	default:
		g.record(a.settled, a.lag)
	}
}
