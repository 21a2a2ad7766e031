// Package js runs JavaScript files as verticles, on the goja interpreter.
//
// A script is a CommonJS module. It gets the bus and the rest from
// require("carctl"), and may export start and stop functions, which may be
// async. [Types] declares all that it can use.
//
// While a script lives, GOMAXPROCS is one higher, up to sixteen or the number
// of cores, so that a busy script takes no processor from Go code. If the
// heap outgrows GOMEMLIMIT, or else a third of the machine's memory, the scripts
// that are at work are interrupted.
package js

import (
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
	"github.com/carctl/carctl/runtime/shared"
)

// The defaults of [Options.Limit] and [Options.MemoryLimit].
const (
	DefaultLimit       = 2 * time.Second
	DefaultMemoryLimit = 256 << 20
)

// moduleName is what scripts require.
const moduleName = "carctl"

// Options describe a script.
type Options struct {
	// Path is the script's file, which is read at each start.
	Path string
	// Limit is how long the script may run without returning, on the real
	// clock, promise jobs included. Past it, the script is interrupted and its
	// verticle fails.
	Limit time.Duration
	// MemoryLimit is how many bytes the process's heap may grow by while the
	// script runs without returning. Past it, the same happens.
	MemoryLimit uint64
	// Stdout receives console.log and console.info. If it is nil they go to the
	// log, as console.warn and console.error always do.
	Stdout io.Writer
	// OnError is told of each error that the script does not catch, including
	// one that fails its start or stop. Instances may call it at the same time.
	// If it is nil, errors that fail nothing are logged.
	OnError func(error)
	// OnRead is told the absolute path of each file that the script loads.
	OnRead func(path string)
}

// New returns the factory of a script's verticles, each with an interpreter of
// its own. Deploy it with [runtime.Spec.OwnLoop] or as a worker, so that it
// cannot hold up other verticles.
func New(o Options) runtime.Factory {
	return func() runtime.Verticle { return &verticle{options: o} }
}

type verticle struct {
	*engine
	options Options
	context *runtime.Context
	exports *goja.Object
	// generation counts the scripts above this one, each of which deployed the next.
	generation int
	// endPhase ends the start or stop that is under way, and is nil at other times.
	endPhase func(error)
	failing  sync.Once
	messages *goja.Object // their prototype
	timers   timers
	owed     debts
	paid     []func() // debts to strike off once the turn has ended well
	client   *network.Client
}

// lockstepEpoch is what Date says when the lockstep clock starts.
var lockstepEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func (v *verticle) Start(c *runtime.Context) (err error) {
	v.context = c
	if v.engine, err = newEngine(v.options, c.Log(), !c.Lockstep()); err != nil {
		v.tell(err)
		return err
	}
	v.stuck = v.fail
	c.Defer(func() {
		v.close()
		v.owed.failAll(errStopped)
	})
	v.vm.SetRandSource(c.Rand().Float64)
	if c.Lockstep() {
		v.vm.SetTimeSource(func() time.Time { return lockstepEpoch.Add(c.Now()) })
	}
	v.installTimers()
	v.registry.RegisterNativeModule(moduleName, func(_ *goja.Runtime, module *goja.Object) {
		define(module, "exports", v.api())
	})
	v.phase("start", func() { v.exports = v.loadMain() })
	return nil
}

func (v *verticle) Stop(*runtime.Context) error {
	if v.broken == nil {
		v.phase("stop", func() {})
	}
	return nil
}

// api is what require("carctl") returns.
func (v *verticle) api() *goja.Object {
	c := v.context
	var config any
	v.check(c.Config(&config))
	if config == nil {
		config = map[string]any{}
	}
	return v.object(members{
		"name":     c.Name(),
		"instance": c.Instance(),
		"config":   v.toJS(config),
		"now":      func(goja.FunctionCall) goja.Value { return v.vm.ToValue(c.Now().Seconds() * 1000) },
		"bus":      v.busAPI(),
		"deploy":   v.deploy,
		"http":     v.httpAPI(),
		"shared":   v.object(members{"local": v.sharedAPI(shared.Local(c)), "cluster": v.sharedAPI(shared.Cluster(c))}),
	})
}

// phase runs prepare and then the exported function of that name, if there is
// one. Any error that the script does not catch meanwhile fails the phase.
func (v *verticle) phase(name string, prepare func()) {
	v.endPhase = v.context.Hold()
	v.run(func() {
		prepare()
		v.await(func() goja.Value {
			if f := v.exports.Get(name); !absent(f) {
				return call(v.callback(f, "exports."+name), v.exports)
			}
			return nil
		}, func(_ goja.Value, err error) {
			if err != nil {
				v.report(err)
			}
			v.context.Post(func() { v.finishPhase(nil) }) // after this turn, which may yet fail
		})
	})
}

func (v *verticle) finishPhase(err error) {
	if end := v.endPhase; end != nil {
		v.endPhase = nil
		end(err)
	}
}

// run gives the script a turn.
func (v *verticle) run(step func()) {
	switch err := v.turn(step); {
	case err == nil:
	case v.broken != nil || errors.Is(err, errStopped):
		v.fail(err)
		v.finishPhase(err)
	default:
		v.report(err)
	}
	for _, paid := range v.paid {
		paid()
	}
	v.paid = slices.Delete(v.paid, 0, len(v.paid))
}

// report deals with an error after which the script can go on.
func (v *verticle) report(err error) {
	if v.OnError == nil && v.endPhase == nil {
		v.log.Error("a script failed", "error", err)
	}
	v.tell(err)
	v.finishPhase(err)
}

// fail ends the instance. It is safe from any goroutine.
func (v *verticle) fail(err error) {
	v.owed.failAll(err)
	v.failing.Do(func() {
		if !errors.Is(err, errStopped) {
			v.tell(err)
			v.context.Fail(err)
		}
	})
}

func (v *verticle) tell(err error) {
	if v.options.OnError != nil {
		v.options.OnError(err)
	}
}

// check throws err, if there is one.
func (v *verticle) check(err error) {
	if err != nil {
		panic(v.failure(err, v.here()))
	}
}
