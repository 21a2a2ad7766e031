// Package service is the part of a running car that deals with its Pi:
// systemd's watchdog, holding the car still for an update, Wi-Fi and power.
package service

import (
	"time"

	"github.com/carctl/carctl/runtime"
)

// Options say what kind of machine the car runs on.
type Options struct {
	// Managed means that the machine is given over to the car. If it is not,
	// nothing is done to it.
	Managed bool
	// RuntimeFolder is where a managed car listens for [Hold].
	RuntimeFolder string
	// Watchdog is how long systemd waits for a sign of life, or 0 for no limit.
	Watchdog time.Duration
}

// Deploy starts the verticles. Call it once the car is up, since it tells systemd so.
func Deploy(rt *runtime.Runtime, o Options) error {
	if _, err := rt.Deploy(runtime.Spec{Name: "pi"}, runtime.Use(&manager{options: o})); err != nil {
		return err
	}
	_, err := rt.Deploy(runtime.Spec{Name: "systemd", Worker: true}, runtime.Use(&notifier{watchdog: o.Watchdog}))
	return err
}
