package bus

import (
	"cmp"
	"context"
	"reflect"
	"sync/atomic"

	"github.com/carctl/carctl/internal/loop"
)

// Request sends body to one consumer, and calls done exactly once, in turn with
// the endpoint's handlers: with the reply, or with the reason that there is none.
func Request[T, R any](from Party, to Topic[T], body T, done func(Message[R], error), options ...SendOption) {
	e := from.Endpoint()
	p := &pending[R]{done: done}
	p.start(e, e.strand, to.address, options)
	if err := to.dispatch(body, &p.envelope); err != nil {
		p.fail(err)
	}
}

// ReplyAndRequest answers a request with a request of its own, to any depth.
func ReplyAndRequest[T, R any](from Party, to Message[T], body any, done func(Message[R], error), options ...SendOption) {
	e, asked := from.Endpoint(), to.env.call
	p := &pending[R]{done: done}
	if asked == nil {
		p.start(e, e.strand, "", options)
		p.fail(ErrNoHandlers)
		return
	}
	p.start(e, e.strand, asked.address, options)
	p.recipient = asked.from
	if err := asked.answer(body, &p.envelope); err != nil {
		p.fail(err)
	}
}

// Begin is a [Request] whose done runs on whichever goroutine settles it, and must not block.
func Begin[T, R any](from Party, to Topic[T], body T, done func(Message[R], error), options ...SendOption) {
	begin(from.Endpoint(), to, body, done, options)
}

func begin[T, R any](e *Endpoint, to Topic[T], body T, done func(Message[R], error), options []SendOption) *pending[R] {
	p := &pending[R]{direct: true, done: done}
	p.start(e, e.bus.timeouts, to.address, options)
	if err := to.dispatch(body, &p.envelope); err != nil {
		p.fail(err)
	}
	return p
}

// Call is a [Request] that blocks. It is for workers and for code outside any
// handler: on an event loop it fails, and sends nothing.
func Call[R, T any](ctx context.Context, from Party, to Topic[T], body T, options ...SendOption) (Message[R], error) {
	e := from.Endpoint()
	if err := e.bus.scheduler.MayBlock(); err != nil {
		return Message[R]{env: noReply}, err
	}
	finished := make(chan struct{})
	p := begin(e, to, body, func(Message[R], error) { close(finished) }, options)
	if err := e.bus.scheduler.Wait(ctx, finished); err != nil {
		p.fail(err)
		<-finished
	}
	return p.reply, p.err
}

// call is a request that awaits its reply, without the reply's type.
type call struct {
	envelope
	address   string
	recipient *Endpoint
	waiter    waiter
	span      *span // nil unless it is traced
	timer     loop.Timer
	settled   atomic.Bool
}

type waiter interface {
	settle(body any, env *envelope, err error) error
	replyType() reflect.Type
}

func (c *call) fail(err error) {
	if !c.settled.Swap(true) {
		_ = c.waiter.settle(nil, nil, err)
	}
}

// answer returns an error if the requester will not see the reply.
func (c *call) answer(body any, env *envelope) error {
	if c.settled.Swap(true) {
		return ErrNoHandlers
	}
	var err error
	if chain := c.from.bus.interceptors.Load(); chain != nil && !env.from.peer {
		env, err = interceptReply(chain.outbound, c.address, body, env)
	}
	return c.waiter.settle(body, env, err)
}

// expiry is a call as its timer's task.
type expiry call

func (e *expiry) Run() { (*call)(e).fail(ErrTimeout) }

// pending is the whole state of a request, in one allocation.
type pending[R any] struct {
	call
	done   func(Message[R], error)
	direct bool // done runs on the goroutine that settles the request
	reply  Message[R]
	err    error
}

func (p *pending[R]) start(from *Endpoint, timers *loop.Strand, address string, options []SendOption) {
	p.from, p.envelope.call, p.address, p.waiter = from, &p.call, address, p
	p.direct = p.direct || from.relay
	p.apply(options)
	if p.headers != nil || from.trace.Load() != nil || from.bus.snare.Load() != nil {
		p.beginSpan()
	}
	p.timer.Init(timers, 0, (*expiry)(&p.call))
	p.timer.Reset(cmp.Or(p.timeout, DefaultTimeout))
}

func (p *pending[R]) settle(body any, env *envelope, err error) error {
	p.timer.Stop()
	if err == nil {
		p.reply.env = env
		if p.reply.Body, err = replyAs[R](body); err != nil {
			err = invalid("the reply from "+p.address, err)
		}
	}
	if p.err = err; p.span != nil {
		p.span.end(err)
	}
	if p.direct {
		p.Run()
	} else if !p.from.strand.Post(p) {
		return ErrNoHandlers
	}
	return err
}

func (p *pending[R]) replyType() reflect.Type { return reflect.TypeFor[R]() }

func replyAs[R any](body any) (R, error) {
	typed, same := body.(R)
	if _, leaving := any((*R)(nil)).(*carried); leaving {
		return typed, nil
	}
	if !same {
		return convert[R](&foreign{value: body})
	}
	if plan := floatsOf(reflect.TypeFor[R]()); plan != nil && !finite(plan, &typed) {
		return typed, errNotFinite
	}
	return typed, nil
}

// Run hands the outcome to the requester.
func (p *pending[R]) Run() {
	if p.span != nil && !p.direct {
		defer p.from.within(p.span.parent)()
	}
	if chain := p.from.bus.interceptors.Load(); chain != nil && p.err == nil && !p.from.peer {
		asked := p.reply.env
		if p.reply.env, p.err = interceptReply(chain.inbound, p.address, p.reply.Body, asked); p.err != nil {
			asked.fail(p.err)
		}
	}
	if p.err != nil {
		p.reply = Message[R]{env: noReply}
	}
	if p.reply.WantsReply() {
		defer failOnPanic(p.reply.env)
	}
	p.done(p.reply, p.err)
}

// noReply makes the empty message that comes with an error safe to inspect.
var noReply = &envelope{from: &Endpoint{}}

func failOnPanic(env *envelope) {
	if r := recover(); r != nil {
		env.fail(&Failure{Code: -1, Message: (&loop.Panic{Value: r}).Error()})
		panic(r)
	}
}
