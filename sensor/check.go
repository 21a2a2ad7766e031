package sensor

import (
	"context"
	"slices"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Check runs the drivers of a valid config until each has worked or failed, which
// takes one to eight seconds. A running car holds its sensors: ask that for
// [topic.SensorStatus] instead.
func Check(ctx context.Context, devices Devices, c Config) ([]topic.SensorState, error) {
	rt := runtime.New(runtime.Options{Loops: 1})
	defer rt.Close()
	settled := make(chan []topic.SensorState, 1)
	listener := rt.Bus().Endpoint(bus.EndpointOptions{Name: "check"})
	topic.SensorStatus.Subscribe(listener, func(m bus.Message[topic.Sensors]) {
		if len(settled) == 0 && !slices.ContainsFunc(m.Body.Sensors, func(s topic.SensorState) bool { return s.Condition == topic.Starting }) {
			settled <- m.Body.Sensors
		}
	})
	for _, part := range Parts(Options{Config: c, Devices: devices}) {
		if _, err := rt.Deploy(runtime.Spec{Name: part.Name}, runtime.Use(part.Verticle)); err != nil {
			return nil, err
		}
	}
	select {
	case states := <-settled:
		return states, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
