package service

import (
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// notifier speaks to systemd only in answer to the gate, so a gate that hangs gets the car restarted.
type notifier struct {
	watchdog time.Duration
	ready    bool
	fedAt    time.Duration
}

func (n *notifier) Start(c *runtime.Context) error {
	topic.CarState.Tap(c, func(bus.Message[topic.State]) {
		message := daemon.SdNotifyWatchdog
		if !n.ready {
			message = daemon.SdNotifyReady
		} else if n.watchdog == 0 || c.Now()-n.fedAt < n.watchdog/4 {
			return
		}
		n.ready, n.fedAt = true, c.Now()
		if _, err := daemon.SdNotify(false, message); err != nil {
			c.Log().Warn("systemd cannot be reached", "error", err)
		}
	})
	return nil
}
