// Package sim stands in for the hardware: it takes the pulses that the car's own
// code writes, and moves a model of the car round a track.
package sim

import (
	"fmt"
	"math"
	"strings"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/servo"
	"github.com/carctl/carctl/topic"
)

// Car is the hardware that is simulated.
type Car struct {
	Name    string
	Chassis topic.Chassis
	// Steering and Throttle say where the servo and the ESC are plugged in, and how they read a pulse.
	Steering servo.Config
	Throttle motor.Config
	// Sensors have twins that speak their protocols, unless this is the benchmark's car.
	Sensors sensor.Config
	// Benchmark selects the F1TENTH benchmark's model and actuators, whose tyres
	// never slide and whose throttle pulse is a target speed.
	Benchmark bool
}

// CarNamed returns "hobby", a 1/10 RC car, or "f1tenth", the benchmark's car.
func CarNamed(name string) (Car, error) {
	steering, throttle := gpio.Address{Kind: gpio.PWM, Pin: 12}, gpio.Address{Kind: gpio.PWM, Pin: 13}
	lidar := &sensor.LidarConfig{Model: sensor.LD19}
	encoder := &sensor.EncoderConfig{Pin: gpio.Address{Kind: gpio.GPIO, Pin: 23}, PinB: gpio.Address{Kind: gpio.GPIO, Pin: 24}, MetresPerPulse: 0.01}
	switch strings.ToLower(name) {
	case "hobby":
		return Car{
			Name: "hobby",
			Chassis: topic.Chassis{
				Length: 0.45, Width: 0.22, Wheelbase: 0.26, MaxSteer: 0.45,
				TopSpeed: 13, Grip: 9, Braking: 7, Coasting: 1.2, Lag: 0.7,
			},
			Steering: servo.Config{Output: steering, LeftUS: 1900, CenterUS: 1500, RightUS: 1100},
			Throttle: motor.Config{Kind: motor.ESC, Output: throttle, ForwardUS: 2000, NeutralUS: 1500, ReverseUS: 1000, ArmingSeconds: new(1.2)},
			Sensors: sensor.Config{
				Lidar: lidar, Encoder: encoder, IMU: &sensor.IMUConfig{}, Battery: &sensor.BatteryConfig{LowVolts: 6.6},
				Camera: &sensor.CameraConfig{Model: sensor.PiCamera, X: 0.1, Z: 0.2, FOVDeg: 100},
			},
		}, nil
	case "f1tenth":
		return Car{
			Name: "f1tenth",
			Chassis: topic.Chassis{
				Length: 0.58, Width: 0.31, Wheelbase: gymFront + gymRear, MaxSteer: gymMaxSteer,
				TopSpeed: 8, Grip: gymMu * gravity, Braking: gymMaxAccel, Coasting: gymMaxAccel, Governed: true, Lag: 1 / gymSpeedGainUp,
			},
			Steering: servo.Config{Output: steering, LeftUS: 2000, CenterUS: 1500, RightUS: 1000},
			Throttle: motor.Config{
				Kind: motor.ESCDirect, Output: throttle, ForwardUS: 2000, NeutralUS: 1500, ReverseUS: 1000,
				ArmingSeconds: new(0.0), Limit: new(1.0),
			},
			Sensors:   sensor.Config{Lidar: lidar, Encoder: encoder},
			Benchmark: true,
		}, nil
	}
	return Car{}, fmt.Errorf("there is no car %q; choose hobby, f1tenth, or a car.toml file", name)
}

// wheelAngle is what a steering pulse asks for, positive to the left.
func (c *Car) wheelAngle(pulse gpio.Micros) float64 {
	return c.Chassis.MaxSteer * share(pulse, c.Steering.CenterUS, c.Steering.LeftUS, c.Steering.RightUS)
}

// throttle is what a throttle pulse asks for, -1 to 1.
func (c *Car) throttle(pulse gpio.Micros) float64 {
	t := &c.Throttle
	if pulse == 0 || max(pulse-t.NeutralUS, t.NeutralUS-pulse) <= t.DeadBandUS {
		return 0
	}
	return share(pulse, t.NeutralUS+gpio.Micros(math.Copysign(float64(t.DeadBandUS), float64(pulse-t.NeutralUS))), t.ForwardUS, t.ReverseUS)
}

// share is how far a pulse is from the middle toward the positive end, or, negated, toward the other.
func share(pulse, middle, positive, negative gpio.Micros) float64 {
	switch {
	case pulse == 0 || pulse == middle:
		return 0
	case (pulse > middle) == (positive > middle):
		return min(float64((pulse-middle)/(positive-middle)), 1)
	case negative == 0 || negative == middle:
		return 0
	default:
		return -min(float64((pulse-middle)/(negative-middle)), 1)
	}
}
