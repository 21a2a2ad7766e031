package placement

import (
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

const offerPeriod = 250 * time.Millisecond

// Kind is a job that a [Lender] can make.
type Kind struct {
	name, about string
	verticle    runtime.Factory
}

// NewKind describes the job of the verticle of a name. It is made on a worker
// of its own, from the setup that was given to [Seat.Load], and may block there.
func NewKind[Setup, In, Out any](name, about string, open func(*runtime.Context, Setup) (Job[In, Out], error)) Kind {
	return Kind{name, about, func() runtime.Verticle { return &twin[Setup, In, Out]{open: open} }}
}

// Lender is the verticle that offers this node's time to a planner on another.
type Lender struct {
	Kinds []Kind
	// Told, if set, is called when the planner's terms change.
	Told func(Terms)

	offer  offer
	terms  Terms
	asking bool
}

// Start makes a worker for each kind, and repeats its offer.
func (l *Lender) Start(c *runtime.Context) error {
	l.offer = offer{Lender: rand.Text(), Kinds: map[string]string{}}
	for _, k := range l.Kinds {
		if _, taken := l.offer.Kinds[k.name]; taken {
			return errors.New("placement: two kinds are called " + k.name)
		}
		l.offer.Kinds[k.name] = k.about
		c.Deploy(runtime.Spec{Name: k.name, Worker: true, Config: l.offer.Lender}, k.verticle, nil)
	}
	c.Every(offerPeriod, func() { l.ask(c) })
	return nil
}

func (l *Lender) ask(c *runtime.Context) {
	if l.asking {
		return
	}
	l.asking = true
	bus.Request(c, offers, l.offer, func(m bus.Message[Terms], _ error) { // with no planner, nothing runs here
		l.asking = false
		changed := !slices.Equal(m.Body.Running, l.terms.Running) || !slices.Equal(m.Body.Notes, l.terms.Notes)
		if l.terms = m.Body; changed && l.Told != nil {
			l.Told(l.terms)
		}
	}, bus.Timeout(4*offerPeriod))
}

// Stop withdraws the offer.
func (l *Lender) Stop(c *runtime.Context) error {
	_ = offers.Send(c, offer{Lender: l.offer.Lender, Leaving: true}) // silence says the same
	return nil
}

// twin runs one job for a seat on another node.
type twin[Setup, In, Out any] struct {
	open func(*runtime.Context, Setup) (Job[In, Out], error)
	job  Job[In, Out]
}

func (t *twin[Setup, In, Out]) Start(c *runtime.Context) error {
	var lender string
	err := c.Config(&lender)
	orders(lender, c.Name()).Subscribe(c, func(m bus.Message[order]) {
		if r, err := t.obey(c, m.Body); err != nil {
			m.Fail(0, err.Error())
		} else {
			m.Reply(r)
		}
	}, bus.Mailbox(256))
	return err
}

func (t *twin[Setup, In, Out]) Stop(*runtime.Context) error {
	job := t.job
	t.job = nil
	if closer, ok := job.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

func (t *twin[Setup, In, Out]) obey(c *runtime.Context, o order) (result, error) {
	if len(o.Input) > 0 {
		return t.step(o)
	}
	if err := t.Stop(c); err != nil {
		c.Log().Warn("a job did not end cleanly", "error", err)
	}
	if len(o.Setup) == 0 {
		return result{}, nil
	}
	var setup Setup
	if err := cbor.Unmarshal(o.Setup, &setup); err != nil {
		return result{}, err
	}
	job, err := t.open(c, setup)
	if err == nil {
		t.job = job
	}
	return result{}, err
}

func (t *twin[Setup, In, Out]) step(o order) (r result, err error) {
	if t.job == nil {
		return r, errors.New("the job has ended")
	}
	if len(o.State) > 0 {
		if err := t.job.Restore(o.State); err != nil {
			t.job = nil
			return r, err
		}
	}
	var in In
	if err := cbor.Unmarshal(o.Input, &in); err != nil {
		return r, err
	}
	if r.Output, err = cbor.Marshal(t.job.Step(in)); o.Tracked {
		r.Checkpoint = t.job.Checkpoint(false)
	}
	return r, err
}
