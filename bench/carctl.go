package main

import (
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

var samples = bus.NewTopic[sample]("samples")

func deploy(rt *runtime.Runtime, instances int, start func(*runtime.Context)) {
	_, err := rt.Deploy(runtime.Spec{Instances: instances}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		start(c)
		return nil
	})))
	must(err)
}

var carctl = contender{
	name: "carctl",
	fanOut: func(counters []*counter) (func(sample), func()) {
		rt := runtime.New(runtime.Options{})
		deploy(rt, len(counters), func(c *runtime.Context) {
			counter := counters[c.Instance()]
			samples.Subscribe(c, func(bus.Message[sample]) { counter.add() })
		})
		sender := rt.Bus().Endpoint(bus.EndpointOptions{Name: "sender"})
		stop := func() { must(rt.Close()) }
		if len(counters) == 1 {
			return func(s sample) { must(samples.Send(sender, s)) }, stop
		}
		return func(s sample) { must(samples.Publish(sender, s)) }, stop
	},
	roundTrips: func(n int) {
		rt := runtime.New(runtime.Options{})
		defer rt.Close()
		deploy(rt, 1, func(c *runtime.Context) {
			samples.Subscribe(c, func(m bus.Message[sample]) { m.Reply(m.Body) })
		})
		done := make(chan struct{})
		deploy(rt, 1, func(c *runtime.Context) {
			var next func(bus.Message[sample], error)
			next = func(_ bus.Message[sample], err error) {
				must(err)
				if n--; n < 0 {
					close(done)
					return
				}
				bus.Request(c, samples, sample{A: float64(n)}, next)
			}
			next(bus.Message[sample]{}, nil)
		})
		<-done
	},
}
