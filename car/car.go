// Package car reads car.toml, and assembles verticles into a car.
package car

import (
	"errors"
	"net/http"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety/guard"
)

// Options say what a car is made of.
type Options struct {
	Config Config
	// Problem says why Config has nothing but a name, as from [LoadOrExplain]. The
	// car then drives no output, and shows the problem until it is mended or calibrated.
	Problem error
	// Path is the car.toml in which changes are saved. Without one they last until the car stops.
	Path  string
	Board gpio.Board
	// Guard needs all but its Motor, which comes from Config. A physical board must have one.
	Guard *guard.Verticle
	// Unattended says that nobody reads the program's errors. A machine with no
	// PWM is then one more problem for the page to show.
	Unattended bool

	// Links lists the nodes that have joined the car. It may be nil.
	Links func() []placement.Link

	Sensing  SensingOptions
	Piloting PilotingOptions
	// Recorder comes from [Record]. A car without one records nothing.
	Recorder *record.Recorder
	Scripts  ScriptsOptions

	// Save is set by [Assemble], for features. It sets keys in car.toml, keeps
	// the previous file, and rebuilds the car, which must be disarmed and on the real
	// clock. It calls done on another goroutine, after the caller has been replaced.
	Save func(values map[string]any, done func(error))
}

// Car is an assembled car.
type Car struct {
	// Routes are HTTP patterns to serve to paired clients.
	Routes map[string]http.Handler
	// Problem says what kept the car from arming as it started: its car.toml, or
	// an output that is out of reach and is being tried again.
	Problem error

	bridge bridge.Options
}

// Assemble deploys a car's verticles. They stop in the opposite order, so the
// guard watches until the motor has stopped. It touches no output if another
// program holds one.
func Assemble(rt *runtime.Runtime, o Options) (*Car, error) {
	if o.Board.Physical() && o.Guard == nil {
		return nil, errors.New("car: real outputs need a guard")
	}
	keeper := &settings{store: store{path: o.Path, kept: o.Config}}
	o.Save = keeper.saveKeys
	a := &assembly{rt: rt, options: o}
	keeper.car = a
	if err := a.start(build{config: o.Config, problem: o.Problem}); err != nil {
		return nil, err
	}

	first := a.current.Load()
	c := &Car{Routes: map[string]http.Handler{}, Problem: a.problem(), bridge: bridge.Options{
		Inbound:         first.inbound,
		Outbound:        first.outbound,
		Authorize:       func(from bus.Origin, address string) error { return a.current.Load().gate.Authorize(from, address) },
		MaxConnections:  1024,
		MaxMessageBytes: 64 << 10,
		MaxQueuedBytes:  1 << 20,
		MaxRate:         5000,
		ReplyTimeout:    10 * time.Minute, // shortening a long recording copies it
	}}
	for pattern := range first.routes {
		c.Routes[pattern] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if handler, ok := a.current.Load().routes[pattern]; ok {
				handler.ServeHTTP(w, r)
			} else {
				http.NotFound(w, r)
			}
		})
	}
	if _, err := rt.Deploy(runtime.Spec{Name: "settings", Worker: true}, runtime.Use(keeper)); err != nil {
		return nil, err
	}
	return c, nil
}

// Bridge returns what the car's page, and any other paired client, may do.
func (c *Car) Bridge() bridge.Options { return c.bridge }
