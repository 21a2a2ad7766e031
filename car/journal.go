package car

import (
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Journal logs each arming and disarming, with its reason. It is a worker of
// its own, so that a slow log never delays the gate.
func Journal(rt *runtime.Runtime) error {
	_, err := rt.Deploy(runtime.Spec{Name: "journal", Worker: true}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		var driver uint64
		topic.CarState.Tap(c, func(m bus.Message[topic.State]) {
			if state := m.Body; state.Driver != driver {
				driver = state.Driver
				if state.Status == topic.Disarmed {
					c.Log().Info("disarmed", "reason", state.Reason)
				} else {
					c.Log().Info(string(state.Status))
				}
			}
		}, bus.KeepLatest(64))
		return nil
	})))
	return err
}
