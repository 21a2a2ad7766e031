package sim

import (
	"math"
	"slices"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

const (
	sonarBeams = 7
	noEcho     = 38 * time.Millisecond
)

var sonarCone = grid.NewFan(-sensor.SonarSpread/2, sensor.SonarSpread/(sonarBeams-1), sonarBeams)

// sonarTwin answers a ping with a pulse as long as the sound's trip.
type sonarTwin struct {
	mount sensor.Mount
	pin   int
	to    sensor.Sink[sensor.Edge]

	pinged, high bool
	falls        time.Duration
}

func (s *sonarTwin) step(m *moment) {
	if s.pinged && !s.high && !droppedOut(m.Faults, topic.Sonar) {
		var ranges [sonarBeams]float32
		m.Track.Caster.Scan(mounted(m.motion.Pose, s.mount), sonarCone, sensor.SonarReach, ranges[:])
		width := noEcho
		if nearest := float64(slices.Min(ranges[:])); nearest < sensor.SonarReach {
			width = seconds(2 * nearest / sensor.SpeedOfSound)
		}
		s.high, s.falls = true, m.elapsed+width
		s.to.Put(sensor.Edge{Pin: s.pin, Rising: true, At: m.elapsed})
	}
	if s.pinged = false; s.high && m.elapsed >= s.falls {
		s.high = false
		s.to.Put(sensor.Edge{Pin: s.pin, At: s.falls})
	}
}

// encoderTwin turns a disc with the wheels. Going forward, a pulse's quarters
// begin with A rising, B rising, A falling and B falling.
type encoderTwin struct {
	metresPerPulse float64
	pins           []int
	to             sensor.Sink[sensor.Edge]

	quarters float64
}

func (e *encoderTwin) step(m *moment) {
	speed := (m.before.velocity().X + m.motion.velocity().X) / 2
	if m.motion.Speed == 0 || droppedOut(m.Faults, topic.Encoder) {
		return
	}
	stepsInReading := float64(topic.Period / Step)
	speed = speed*m.errors.scale + speedNoise*math.Sqrt(stepsInReading)*m.c.Rand().NormFloat64()
	from, turn := e.quarters, 4*speed*dt/e.metresPerPulse
	e.quarters += turn

	forward, first, direction := turn > 0, math.Floor(from), math.Copysign(1, turn)
	if forward {
		first++
	}
	for i := range int(math.Abs(math.Floor(e.quarters) - math.Floor(from))) {
		boundary := first + direction*float64(i)
		if quarter := int64(boundary) & 3; int(quarter&1) < len(e.pins) {
			e.to.Put(sensor.Edge{Pin: e.pins[quarter&1], Rising: quarter < 2 == forward, At: m.elapsed - Step + seconds((boundary-from)/turn*dt)})
		}
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
