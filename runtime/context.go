package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/carctl/carctl/bus"
)

// Context is one instance of a verticle, and its [bus.Party]. Its methods are
// for the verticle's own handlers; Post, Fail, Defer, Now, Log and sending on the
// bus are safe from any goroutine.
type Context struct {
	instance *instance
	runtime  *Runtime
	endpoint *bus.Endpoint
	log      *slog.Logger
	rand     *rand.Rand
	lifetime context.Context
	phase    *phase // the start or stop under way
	blocking blockingWork
	backlog  *backlog // nil unless it is a worker that can wait
	deferred deferred
}

// Endpoint returns the instance's endpoint on the bus.
func (c *Context) Endpoint() *bus.Endpoint { return c.endpoint }

// Bus returns the runtime's event bus.
func (c *Context) Bus() *bus.Bus { return c.runtime.bus }

// Name returns the deployment's name.
func (c *Context) Name() string { return c.instance.deployment.spec.Name }

// Deployment returns the deployment that the instance is part of.
func (c *Context) Deployment() *Deployment { return c.instance.deployment }

// Instance numbers the deployment's instances from 0.
func (c *Context) Instance() int { return c.instance.index }

// Log returns a logger that names the verticle.
func (c *Context) Log() *slog.Logger { return c.log }

// Now returns the time on the runtime's monotonic clock, which starts at zero.
func (c *Context) Now() time.Duration { return c.runtime.Now() }

// Lockstep reports whether the clock is the lockstep one.
func (c *Context) Lockstep() bool { return c.runtime.scheduler.Lockstep() }

// Lifetime is cancelled when the instance is released, however that comes about.
func (c *Context) Lifetime() context.Context { return c.lifetime }

// Rand returns random numbers that depend only on the runtime's seed, the
// deployment's name and the instance's number.
func (c *Context) Rand() *rand.Rand {
	if c.rand == nil {
		h := fnv.New64a()
		fmt.Fprint(h, c.Name(), "/", c.Instance())
		c.rand = rand.New(rand.NewPCG(c.runtime.seed, h.Sum64()))
	}
	return c.rand
}

// Config copies [Spec.Config] into the value that into points to, by way of
// JSON. Fields that the config lacks keep their values.
func (c *Context) Config(into any) error {
	encoded, err := json.Marshal(c.instance.deployment.spec.Config)
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if err != nil {
		return fmt.Errorf("runtime: config of %s: %w", c.Name(), err)
	}
	return nil
}

// Post is [bus.Endpoint.Post].
func (c *Context) Post(f func()) bool { return c.endpoint.Post(f) }

// After is [bus.Endpoint.After].
func (c *Context) After(d time.Duration, f func()) *bus.Timer { return c.endpoint.After(d, f) }

// Every is [bus.Endpoint.Every].
func (c *Context) Every(period time.Duration, f func()) *bus.Timer {
	return c.endpoint.Every(period, f)
}

// Hold keeps the start or stop that is under way open until finish is called,
// from any goroutine, with its outcome. At other times it does nothing.
func (c *Context) Hold() (finish func(error)) {
	if c.phase == nil {
		return func(error) {}
	}
	return c.phase.hold()
}

// Fail reports that the instance cannot go on. See [Restart].
func (c *Context) Fail(err error) {
	c.runtime.supervisor.Post(func() { c.instance.failed(err) })
}

// Deploy starts a child, which goes when its parent does, and calls done on the
// parent's loop. A start waits for the children that it deploys. If done is nil,
// a child that fails to start fails its parent.
func (c *Context) Deploy(spec Spec, factory Factory, done func(*Deployment, error)) {
	finish := c.Hold()
	c.runtime.supervisor.Post(func() {
		c.instance.children.deploy(c.runtime, spec, factory, func(d *Deployment, err error) {
			if done == nil && err != nil {
				c.instance.failed(err)
			}
			c.Post(func() {
				defer finish(nil)
				if done != nil {
					done(d, err)
				}
			})
		})
	})
}

// Undeploy is [Deployment.Undeploy] for a verticle: it does not block, and calls
// done, if that is not nil, on the verticle's loop.
func (c *Context) Undeploy(d *Deployment, done func(error)) {
	c.runtime.supervisor.Post(func() {
		d.undeploy(func(err error) {
			if done != nil {
				c.Post(func() { done(err) })
			}
		})
	})
}
