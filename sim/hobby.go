package sim

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

const (
	servoRate = 6.0  // rad/s at the wheels
	airDrag   = 0.25 // m/s² lost at neutral for each m/s, on top of Chassis.Coasting
	// driveShare of the grip is the most that driving or braking takes, so the car can always still steer.
	driveShare = 0.8
	// The rear is stiffer and grips better than the front, so at the limit the car runs wide, and does not spin.
	frontStiffness, rearStiffness = 10.0, 14.0 // shares of the grip, per rad
	rearGrip                      = 1.15
	// Below creepSpeed a slip angle means little, and a tyre acts as a damper. That keeps rest and reverse stable.
	creepSpeed = 0.8
	substeps   = 5
)

// hobbyCar is a four-wheel-drive RC car with tyres that saturate, behind an ESC.
type hobbyCar struct {
	car *Car
	esc esc
}

func (h *hobbyCar) step(m *Motion, p Pulses, traction float64) {
	const slice = dt / substeps
	chassis := &h.car.Chassis
	if p.Steering != 0 { // without a pulse a servo stays where it is
		m.WheelAngle += clamp(h.car.wheelAngle(p.Steering)-m.WheelAngle, servoRate*dt)
	}
	drive, brake := h.esc.step(h.car, p.Throttle)
	grip, axle, wheel := chassis.Grip*traction, chassis.Wheelbase/2, grid.Direction(m.WheelAngle)
	v := m.velocity()
	for range substeps {
		along := clamp(h.push(v.X, drive, brake, slice), driveShare*grip)
		// Each axle carries half the car, and has what the friction circle leaves.
		sideways := math.Sqrt(grip*grip-along*along) / 2
		front := sideways * tyre(grid.Point{X: v.X, Y: v.Y + axle*m.YawRate}.Unrotate(wheel), frontStiffness)
		rear := sideways * rearGrip * tyre(grid.Point{X: v.X, Y: v.Y - axle*m.YawRate}, rearStiffness)

		v = v.Add(grid.Point{X: along - front*wheel.Y, Y: front*wheel.X + rear}.Scale(slice))
		m.YawRate += (front*wheel.X - rear) / axle * slice // its inertia is that of a mass on each axle
		m.Point = m.Add(v.Rotate(grid.Direction(m.Yaw)).Scale(slice))
		m.Yaw += m.YawRate * slice
		v = v.Unrotate(grid.Direction(m.YawRate * slice))
	}
	if drive == 0 && v.Norm() < 1e-3 {
		v, m.YawRate = grid.Point{}, 0
	}
	m.setVelocity(v)
}

// push is the acceleration along the car.
func (h *hobbyCar) push(speed, drive, brake, slice float64) float64 {
	chassis := &h.car.Chassis
	if chassis.Governed {
		brake = 1
	}
	resistance := max(chassis.Coasting+airDrag*math.Abs(speed), brake*chassis.Braking)
	motor := (chassis.SpeedAt(drive) - speed) / chassis.Lag
	switch { // an ESC freewheels, so easing off slows the car no faster than neutral does
	case drive > 0:
		return max(motor, -resistance)
	case drive < 0:
		return min(motor, resistance)
	default:
		return clamp(-speed/slice, resistance)
	}
}

// tyre returns the sideways force, as a share of the most there can be, for a velocity in the wheel's frame.
func tyre(v grid.Point, stiffness float64) float64 {
	return -math.Tanh(stiffness * v.Y / max(math.Abs(v.X), creepSpeed))
}
