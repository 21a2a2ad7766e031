package car

import (
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
)

// Simulate deploys a world in place of the hardware, and returns the options of the car in it.
func Simulate(rt *runtime.Runtime, world *sim.World) (Options, error) {
	board := new(sim.Board)
	_, err := rt.Deploy(runtime.Spec{Name: "sim", OwnLoop: true}, runtime.Use(&sim.Verticle{World: world, Board: board}))
	config := Config{Name: "sim", Steering: world.Car.Steering, Throttle: world.Car.Throttle, Chassis: world.Car.Chassis}
	return Options{Config: config, Board: board}, err
}
