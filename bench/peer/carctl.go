package main

import (
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

var samples = bus.NewTopic[sample]("samples")

func deploy(rt *runtime.Runtime, instances int, start func(*runtime.Context)) {
	got(rt.Deploy(runtime.Spec{Instances: instances}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		start(c)
		return nil
	}))))
}

// requestWhile has a new verticle make requests, one after another.
func requestWhile[T any](rt *runtime.Runtime, to bus.Topic[T], body T, more func() bool) {
	done := make(chan struct{})
	deploy(rt, 1, func(c *runtime.Context) {
		var next func(bus.Message[T], error)
		next = func(_ bus.Message[T], err error) {
			if must(err); more() {
				bus.Request(c, to, body, next)
			} else {
				close(done)
			}
		}
		next(bus.Message[T]{}, nil)
	})
	<-done
}

var carctl = local{
	fanOut: func(counters []*counter) func(sample) {
		rt := runtime.New(runtime.Options{})
		deploy(rt, len(counters), func(c *runtime.Context) {
			counter := counters[c.Instance()]
			samples.Subscribe(c, func(bus.Message[sample]) { counter.add() })
		})
		sender := rt.Bus().Endpoint(bus.EndpointOptions{Name: "sender"})
		if len(counters) == 1 {
			return func(s sample) { must(samples.Send(sender, s)) }
		}
		return func(s sample) { must(samples.Publish(sender, s)) }
	},
	roundTrips: func(more func() bool) {
		rt := runtime.New(runtime.Options{})
		defer rt.Close()
		deploy(rt, 1, func(c *runtime.Context) {
			samples.Subscribe(c, func(m bus.Message[sample]) { m.Reply(m.Body) })
		})
		requestWhile(rt, samples, sample{1, 2, 3}, more)
	},
}
