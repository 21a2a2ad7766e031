package sim

import (
	"math"

	"github.com/carctl/carctl/internal/grid"
)

// The car of f1tenth_gym.
const (
	gymMu                           = 1.0489
	gymFrontStiffness               = 4.718 // per rad
	gymRearStiffness                = 5.4562
	gymFront, gymRear               = 0.15875, 0.17145 // m from the centre of gravity to each axle
	gymHeight                       = 0.074
	gymMass, gymInertia             = 3.74, 0.04712
	gymMaxSteer, gymMaxSteerRate    = 0.4189, 3.2
	gymMaxAccel, gymFullPowerSpeed  = 9.51, 7.319
	gymMinSpeed, gymMaxSpeed        = -5.0, 20.0
	gymKinematicBelow               = 0.5 // m/s
	gymSpeedGainUp, gymSpeedGainOff = 4.755, 19.02
)

// benchmarkCar is the benchmark's model behind its actuators.
type benchmarkCar struct {
	car     *Car
	delayed [2]float64 // steering targets on their way, oldest first
}

func (b *benchmarkCar) step(m *Motion, p Pulses, traction float64) {
	in := b.actuate(m, b.car.wheelAngle(p.Steering), b.car.throttle(p.Throttle)*b.car.Chassis.TopSpeed)
	in.mu = gymMu * traction
	*m = euler(*m, in)
	if m.Speed < 1 {
		// Euler's method diverges just above the kinematic range. No real motion nears these bounds.
		m.Slip, m.YawRate = clamp(m.Slip, 0.5), clamp(m.YawRate, 2*max(-m.Speed, 1))
	}
}

type gymInput struct{ steerRate, accel, mu float64 }

func (b *benchmarkCar) actuate(m *Motion, wheelAngle, speed float64) (in gymInput) {
	if gap := b.delayed[0] - m.WheelAngle; math.Abs(gap) > 1e-4 {
		in.steerRate = math.Copysign(gymMaxSteerRate, gap)
	}
	b.delayed = [2]float64{b.delayed[1], wheelAngle}
	gain := gymSpeedGainOff
	if speed > m.Speed {
		gain = gymSpeedGainUp
	}
	if m.Speed <= 0 {
		gain /= 5
	}
	in.accel = gain * (speed - m.Speed)
	return in
}

func euler(m Motion, in gymInput) Motion { return m.plus(gymRates(m, in), dt) }

// plus advances m by its rates of change.
func (m Motion) plus(rate Motion, seconds float64) Motion {
	m.Point = m.Add(rate.Scale(seconds))
	m.Yaw += rate.Yaw * seconds
	m.WheelAngle += rate.WheelAngle * seconds
	m.Speed += rate.Speed * seconds
	m.YawRate += rate.YawRate * seconds
	m.Slip += rate.Slip * seconds
	return m
}

// gymRates returns the rate of change of each field.
func gymRates(m Motion, in gymInput) (rate Motion) {
	const wheelbase = gymFront + gymRear
	if math.Abs(m.WheelAngle) < gymMaxSteer || in.steerRate*m.WheelAngle < 0 {
		rate.WheelAngle = clamp(in.steerRate, gymMaxSteerRate)
	}
	if (m.Speed > gymMinSpeed || in.accel > 0) && (m.Speed < gymMaxSpeed || in.accel < 0) {
		rate.Speed = min(max(in.accel, -gymMaxAccel), gymMaxAccel*gymFullPowerSpeed/max(m.Speed, gymFullPowerSpeed))
	}
	// The gym uses its tyre model in fast reverse too, where that diverges.
	if m.Speed < gymKinematicBelow {
		tan, cos := math.Tan(m.WheelAngle), math.Cos(m.WheelAngle)
		rate.Point = grid.Direction(m.Yaw).Scale(m.Speed)
		rate.Yaw = m.Speed * tan / wheelbase
		rate.YawRate = (rate.Speed*tan + m.Speed*rate.WheelAngle/(cos*cos)) / wheelbase
		return rate
	}
	transfer := rate.Speed * gymHeight
	front := in.mu * gymFrontStiffness * gymMass * (gravity*gymRear - transfer) / wheelbase * (m.WheelAngle - m.Slip - gymFront*m.YawRate/m.Speed)
	rear := in.mu * gymRearStiffness * gymMass * (gravity*gymFront + transfer) / wheelbase * (gymRear*m.YawRate/m.Speed - m.Slip)
	rate.Point = grid.Direction(m.Yaw + m.Slip).Scale(m.Speed)
	rate.Yaw = m.YawRate
	rate.YawRate = (gymFront*front - gymRear*rear) / gymInertia
	rate.Slip = (front+rear)/(gymMass*m.Speed) - m.YawRate
	return rate
}
