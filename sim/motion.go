package sim

import (
	"math"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/grid"
)

// Step is the time that the physics advances at once.
const Step = 10 * time.Millisecond

const (
	dt      = float64(Step) / float64(time.Second)
	gravity = 9.81
)

// Pulses are the widths on the car's two wires. 0 is no pulse.
type Pulses struct{ Steering, Throttle gpio.Micros }

// Motion is the state of a single-track model.
type Motion struct {
	grid.Pose
	WheelAngle float64 // rad, positive to the left
	Speed      float64 // m/s along the direction of travel, negative in reverse
	YawRate    float64 // rad/s
	Slip       float64 // rad from the heading to the direction of travel
}

// velocity is the motion in the car's own frame.
func (m *Motion) velocity() grid.Point { return grid.Direction(m.Slip).Scale(m.Speed) }

func (m *Motion) setVelocity(v grid.Point) {
	sign := math.Copysign(1, v.X)
	m.Speed, m.Slip = sign*v.Norm(), 0
	if m.Speed != 0 {
		m.Slip = v.Scale(sign).Angle()
	}
}

// dynamics moves a car through one [Step]. Traction is the floor's share of the usual grip.
type dynamics interface {
	step(m *Motion, p Pulses, traction float64)
}

func clamp(v, limit float64) float64 { return min(max(v, -limit), limit) }
