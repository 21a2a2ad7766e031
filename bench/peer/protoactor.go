package main

import (
	"log/slog"

	"github.com/asynkron/protoactor-go/actor"
)

func newActorSystem() *actor.ActorSystem {
	return actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
}

var protoActor = local{
	fanOut: func(counters []*counter) func(sample) {
		system := newActorSystem()
		var actors []*actor.PID
		for _, counter := range counters {
			actors = append(actors, system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
				if _, ok := c.Message().(sample); ok {
					counter.add()
				}
			})))
		}
		return func(s sample) {
			var boxed any = s
			for _, pid := range actors {
				system.Root.Send(pid, boxed)
			}
		}
	},
	// A future is its request that, like carctl's, has a time-out.
	roundTrips: func(more func() bool) {
		system := newActorSystem()
		defer system.Shutdown()
		echo := system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
			if s, ok := c.Message().(sample); ok {
				c.Respond(s)
			}
		}))
		for more() {
			must(system.Root.RequestFuture(echo, sample{1, 2, 3}, patience).Wait())
		}
	},
}
