package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

var errUnmanaged = errors.New("this machine does not run the carctl service, so carctl leaves its Wi-Fi and power alone")

const (
	// farewell lets an answer reach the page before the network goes.
	farewell = 500 * time.Millisecond
	// shutdownLimit frees a car whose Pi has not gone down after all.
	shutdownLimit = time.Minute
)

// manager answers the page's requests about the Pi, and keeps the car reachable.
type manager struct {
	options Options
	c       *runtime.Context
	lock    interlock
	problem string
	wireless
}

func (m *manager) Start(c *runtime.Context) error {
	m.c = c
	topic.PiStatus.Subscribe(c, func(request bus.Message[topic.Empty]) { request.Reply(m.status()) })
	topic.PiShutdown.Subscribe(c, m.shutDown)
	topic.PiWifiList.Subscribe(c, m.list)
	topic.PiWifiJoin.Subscribe(c, m.join)
	if !m.options.Managed {
		return nil
	}
	m.lock.start(c)
	m.watchWifi()
	return m.lock.serveHolds(m.options.RuntimeFolder)
}

func (m *manager) status() topic.Pi {
	if !m.options.Managed {
		return topic.Pi{Reason: errUnmanaged.Error()}
	}
	status := topic.Pi{
		Managed: true, Wifi: m.unusable == nil, Host: node.MachineName() + ".local",
		Network: m.profiles[m.radio.Profile], Hotspot: m.onHotspot(), Busy: m.lock.job, Problem: m.problem,
	}
	if m.unusable != nil {
		status.Reason = m.unusable.Error()
	}
	return status
}

// request is a message of any type.
type request interface {
	Fail(code int, message string)
}

// whileHeld fails the request, or starts a job that must release the lock.
func (m *manager) whileHeld(r request, job string, objection error, start func()) {
	if !m.options.Managed {
		objection = errUnmanaged
	}
	if objection != nil {
		r.Fail(0, objection.Error())
		return
	}
	m.lock.acquire(job, func(err error) {
		if err != nil {
			r.Fail(0, err.Error())
			return
		}
		start()
	})
}

// finish ends a job whose outcome nobody is waiting for.
func (m *manager) finish(err error) {
	if err != nil {
		if m.problem != err.Error() {
			m.c.Log().Warn(err.Error())
		}
		m.problem = err.Error()
	}
	m.lock.release()
}

func (m *manager) shutDown(r bus.Message[topic.Empty]) {
	m.whileHeld(r, "the Pi is shutting down", nil, func() {
		m.problem = ""
		r.Reply(topic.Empty{})
		m.c.After(farewell, func() {
			runtime.Blocking(m.c, powerOff).OnDone(func(_ struct{}, err error) {
				if err != nil {
					m.finish(err)
					return
				}
				m.c.After(shutdownLimit, func() { m.finish(errors.New("the Pi did not shut down")) })
			})
		})
	})
}

func powerOff(ctx context.Context) (struct{}, error) {
	ctx, cancel := context.WithTimeout(ctx, shutdownLimit)
	defer cancel()
	said, err := exec.CommandContext(ctx, "systemctl", "--no-ask-password", "poweroff").CombinedOutput()
	if err != nil {
		err = fmt.Errorf("the Pi did not shut down: %s (%w)", bytes.TrimSpace(said), err)
	}
	return struct{}{}, err
}
