package car

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

// SimulatedCar takes "hobby", "f1tenth" or the path of a car.toml. It returns the
// hardware to simulate, and the file's settings for the pilots.
func SimulatedCar(nameOrPath string) (sim.Car, PilotsConfig, error) {
	builtIn, unknown := sim.CarNamed(nameOrPath)
	if unknown == nil {
		return builtIn, PilotsConfig{}, nil
	}
	c, err := Load(nameOrPath)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Ext(nameOrPath) == "":
		return sim.Car{}, PilotsConfig{}, unknown
	case err != nil:
		return sim.Car{}, PilotsConfig{}, err
	case c.Throttle.Steers():
		return sim.Car{}, PilotsConfig{}, fmt.Errorf("%s: the simulator has only cars that steer with a servo, and this one has a differential drive", nameOrPath)
	}
	c.Steering.CenterUS, c.Steering.TrimUS = c.Steering.Pulse(0), 0 // the trim is where its wheels are straight
	return sim.Car{
		Name: c.Name, Chassis: c.Chassis.WithDefaults(), Steering: c.Steering, Throttle: simulatedThrottle(c.Throttle), Sensors: c.Sensors,
	}, c.Pilots, nil
}

// simulatedThrottle stands a direct ESC in for H-bridges, and needs no calibration.
func simulatedThrottle(t motor.Config) motor.Config {
	if !t.Kind.IsESC() {
		unused := gpio.Address{Kind: gpio.PCA9685, Bus: 255, Chip: 0x7f}
		t = motor.Config{Kind: motor.ESCDirect, Output: unused, Limit: t.Limit, ForwardUS: 2000, NeutralUS: 1500, ReverseUS: 1000}
	}
	t.NeutralUS = cmp.Or(t.NeutralUS, 1500)
	return t
}

// Simulate deploys a world in place of the hardware, and returns the options of the car in it.
func Simulate(rt *runtime.Runtime, world *sim.World) (Options, error) {
	hardware := world.Car
	simulator := &sim.Verticle{World: world, Board: new(sim.Board)}
	o := Options{
		Config:  Config{Name: "sim", Steering: hardware.Steering, Throttle: hardware.Throttle, Chassis: hardware.Chassis, Sensors: hardware.Sensors},
		Board:   simulator.Board,
		Sensing: SensingOptions{Direct: hardware.Benchmark},
	}
	if !hardware.Benchmark {
		simulator.Devices = sim.NewDevices(world)
		o.Sensing.Devices = simulator.Devices
	}
	_, err := rt.Deploy(runtime.Spec{Name: "sim", OwnLoop: true}, runtime.Use(simulator))
	return o, err
}
