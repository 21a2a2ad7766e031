package doctor

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/carctl/carctl/topic"
)

// gentle is the share of the motor's range that is asked for, if the car's limit allows it.
const gentle = 0.1

// driver stands in for a person: it arms the car once, and holds a little throttle.
type driver struct {
	link link

	mu       sync.Mutex
	state    topic.State
	armed    bool // it has been, and so is never armed again
	silent   bool
	lastSent time.Time
	lost     error
}

func startDriver(ctx context.Context, hostPort, secret string) (*driver, error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	l, err := dial(ctx, hostPort, secret)
	if err != nil {
		return nil, err
	}
	d := &driver{link: l}
	go func() {
		err := l.WriteJSON(envelope[any]{Type: "register", Address: topic.CarState.Address()})
		for err == nil {
			var state topic.State
			if err = l.receive(topic.CarState.Address(), &state); err == nil {
				err = d.answer(state)
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.lost = fmt.Errorf("the link to the car was lost: %w", err)
	}()
	return d, nil
}

func (d *driver) answer(state topic.State) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.silent {
		return nil
	}
	command := topic.Command{Tick: state.Tick}
	// The gate wants to see the throttle let go, after arming and after a hold.
	if state.Status == topic.Armed && d.state.Status == topic.Armed {
		command.Throttle = min(gentle/state.Limit, 1)
	}
	d.state, d.armed, d.lastSent = state, d.armed || state.Status != topic.Disarmed, time.Now()
	if err := d.link.send(topic.DriveManual.Address(), command); err != nil || d.armed || state.Blocked != "" {
		return err
	}
	return d.link.send(topic.CarArm.Address(), topic.Empty{})
}

func (d *driver) hasArmed() (bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.armed, d.lost
}

// hindrance is the gate's own account of why the car does not move.
func (d *driver) hindrance() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(d.state.Blocked, d.state.Reason, "the gate gives no reason; raise the limit in car.toml if it is tiny, or stop other busy programs")
}

// fallSilent leaves the connection open, as dead Wi-Fi does. It returns when the last command was sent.
func (d *driver) fallSilent() time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.silent = true
	return d.lastSent
}

// leave disarms the car, by closing the connection.
func (d *driver) leave() { _ = d.link.Close() }
