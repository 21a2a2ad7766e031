package sim

import (
	"math"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// Touches of a wall closer together than this are one collision.
const collisionGap = 500 * time.Millisecond

// World is a car on a track. It has no clock and does no I/O.
type World struct {
	Car   Car
	Track *Track
	// Traction is the floor's share of the usual grip.
	Traction float64
	// Faults are in force from the start. Once the world runs, [topic.SimSetFaults] changes them.
	Faults topic.Faults

	motion     Motion
	dynamics   dynamics
	pulses     Pulses
	elapsed    time.Duration
	laps       lapTimer
	collisions int
	clearAfter time.Duration // until when a touch belongs to the last collision
}

// NewWorld puts a car on the finish line, at rest.
func NewWorld(car Car, track *Track) *World {
	w := &World{Car: car, Track: track, Traction: 1}
	if w.dynamics = (&hobbyCar{car: &w.Car}); car.Benchmark {
		w.dynamics = &benchmarkCar{car: &w.Car}
	}
	w.Place(track.Centre.At(0))
	return w
}

// Place puts the car down at rest. Laps are counted afresh, from there.
func (w *World) Place(at grid.Pose) {
	w.motion = Motion{Pose: at}
	w.laps = newLapTimer(w.Track.Centre, at.Point)
}

// Reset puts the car back on the centre line beside it, at rest and facing the right way.
func (w *World) Reset() { w.motion = Motion{Pose: w.Track.Centre.At(w.laps.place)} }

// Step advances the world by one [Step].
func (w *World) Step(p Pulses) {
	before := w.motion.Pose
	w.pulses = p
	w.elapsed += Step
	traction := w.Traction
	if w.Faults.Slippery {
		traction *= slipperyTraction
	}
	w.dynamics.step(&w.motion, p, traction)
	w.motion.Yaw = grid.WrapAngle(w.motion.Yaw)
	if wall, hit := w.touches(w.motion.Pose); hit {
		w.collide(before, wall)
	}
	w.laps.step(w.motion.Point, w.motion.Speed != 0)
}

func (w *World) touches(at grid.Pose) (wall grid.Point, hit bool) {
	body := &w.Car.Chassis
	if w.Track.Field.Clearance(at.Point) > math.Hypot(body.Length, body.Width)/2+2*w.Track.Map.Resolution() {
		return wall, false
	}
	return w.Track.Map.Overlap(at, body.Length, body.Width)
}

// collide lets the car scrape along a wall where it can, and otherwise stops it short.
func (w *World) collide(before grid.Pose, wall grid.Point) {
	const nudge, scrape = 0.005, 0.97
	if w.elapsed >= w.clearAfter {
		w.collisions++
	}
	w.clearAfter = w.elapsed + collisionGap

	m := &w.motion
	out := w.Track.Field.Away(wall.Lerp(before.Point, 0.3))
	for pushed := nudge; pushed <= math.Abs(m.Speed)*dt+2*nudge; pushed += nudge {
		at := grid.Pose{Point: m.Add(out.Scale(pushed)), Yaw: m.Yaw}
		if _, hit := w.touches(at); !hit {
			v, normal := m.velocity(), out.Unrotate(grid.Direction(m.Yaw))
			m.Pose = at
			// The wheels turn what is left of the motion back along the car.
			m.setVelocity(grid.Point{X: v.Sub(normal.Scale(min(v.Dot(normal), 0))).X * scrape})
			return
		}
	}
	*m = Motion{Pose: before, WheelAngle: m.WheelAngle}
}

// Motion returns the car's exact state.
func (w *World) Motion() Motion {
	m := w.motion
	if w.Car.Benchmark && m.Speed < gymKinematicBelow {
		// Here the gym's yaw rate drifts, and is not what turns the car.
		m.YawRate = gymRates(m, gymInput{}).Yaw
	}
	return m
}

// Elapsed returns the time that has been simulated.
func (w *World) Elapsed() time.Duration { return w.elapsed }

// Progress returns the metres gained along the centre line since the car was placed.
func (w *World) Progress() float64 { return w.laps.progress }

// Truth returns the world as [topic.SimTruth] carries it, but for the tick.
func (w *World) Truth() topic.Truth {
	m := &w.motion
	return topic.Truth{
		X: m.X, Y: m.Y, Yaw: m.Yaw, Speed: m.Speed, WheelAngle: m.WheelAngle,
		ThrottleUS: float64(w.pulses.Throttle), SteerUS: float64(w.pulses.Steering),
		Laps: w.laps.count, Collisions: w.collisions,
		LapSeconds: w.laps.current.Seconds(), LastSeconds: w.laps.last.Seconds(), BestSeconds: w.laps.best.Seconds(),
	}
}
