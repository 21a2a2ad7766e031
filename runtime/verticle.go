package runtime

import "time"

// Verticle is a part of a program. Start registers its handlers and timers,
// which are released when it is undeployed.
type Verticle interface {
	Start(*Context) error
}

// Stopper is a verticle with something of its own to release. Stop runs after
// its children have gone, and not at all if its start failed.
type Stopper interface {
	Stop(*Context) error
}

// Func is a verticle that is only a start function.
type Func func(*Context) error

// Start calls f.
func (f Func) Start(c *Context) error { return f(c) }

// Factory makes a verticle, for each instance and each restart.
type Factory func() Verticle

// Use is a [Factory] that always returns v: for one instance that is not
// restarted, or a verticle, such as a [Func], that keeps no state in itself.
func Use(v Verticle) Factory { return func() Verticle { return v } }

// Spec says how to deploy a verticle.
type Spec struct {
	Name      string
	Instances int // the default is 1
	// Config is what each instance reads with [Context.Config].
	Config any
	// Worker gives each instance a goroutine of its own, on which it may block.
	Worker bool
	// OwnLoop gives each instance an event loop that no other verticle can delay.
	OwnLoop bool
	// StartTimeout and StopTimeout default to 10 s.
	StartTimeout, StopTimeout time.Duration
	Restart                   Restart
	// ComputeDelay holds the verticle's work back for this long in lockstep,
	// where computing otherwise takes no time.
	ComputeDelay time.Duration
}

const defaultDeadline = 10 * time.Second

// Forever is a [Restart.Attempts] without end.
const Forever = -1

// Restart says what follows when a running instance panics or calls
// [Context.Fail]: it is stopped, and a new one starts after a pause. When the
// attempts are used up, the deployment ends. With the zero value a panic is
// only logged, and Fail ends the deployment.
type Restart struct {
	// Attempts bounds the restarts in a row. Running for MaxBackoff resets the count.
	Attempts int
	// Backoff is the first pause, 100 ms by default. It doubles up to MaxBackoff, 30 s by default.
	Backoff, MaxBackoff time.Duration
}
