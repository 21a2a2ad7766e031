package main

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/carctl/carctl/topic"
)

// driver answers each car.state with its throttle, as the page does.
type driver struct {
	socket
	answers chan envelope

	mu       sync.Mutex // also for writing to the socket
	state    topic.State
	throttle float64
}

// takeSeat returns once the car is armed.
func (r *run) takeSeat(address string) *driver {
	d := &driver{socket: r.dialBridge(address), answers: make(chan envelope, 1)}
	d.post("register", "car.state", "null", "")
	go func() {
		defer close(d.answers)
		for e, err := d.next(); err == nil; e, err = d.next() {
			d.hear(e)
		}
	}()
	d.insist("car.arm", "{}")
	return d
}

func (d *driver) hear(e envelope) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case e.Address == "answer":
		d.answers <- e
	case e.Address == "car.state" && json.Unmarshal(e.Body, &d.state) == nil:
		d.command()
	}
}

func (d *driver) command() {
	d.post("send", "drive.manual", fmt.Sprintf(`{"tick":%v,"throttle":%v,"steer":0}`, d.state.Tick, d.throttle), "")
}

func (d *driver) hold(throttle float64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.throttle = throttle
	d.command()
}

// insist repeats a request until it is granted, since an ESC and a pilot take time to get ready.
func (d *driver) insist(address, body string) json.RawMessage {
	for deadline := time.Now().Add(patience); ; {
		time.Sleep(100 * time.Millisecond)
		d.mu.Lock()
		d.post("send", address, body, "answer")
		d.mu.Unlock()
		answer, open := <-d.answers
		if answer.Type == "rec" {
			return answer.Body
		}
		if !open || time.Now().After(deadline) {
			panic(fmt.Sprintf("%s was refused: %s", address, answer.Message))
		}
	}
}

func (d *driver) mustBeIn(mode string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state.Status != topic.Armed || d.state.Mode != mode {
		panic(fmt.Sprintf("the car is no longer armed in %s mode: %+v", mode, d.state))
	}
}
