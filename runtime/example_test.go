package runtime_test

import (
	"fmt"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

var beats = bus.NewTopic[int]("beats")

// heart needs no lock: its handlers never overlap.
type heart struct{ count int }

func (h *heart) Start(c *runtime.Context) error {
	c.Every(time.Second, func() {
		h.count++
		if err := beats.Publish(c, h.count); err != nil {
			c.Log().Warn("a beat was missed", "error", err)
		}
	})
	return nil
}

func Example() {
	rt := runtime.New(runtime.Options{Lockstep: true})
	defer rt.Close()

	listen := runtime.Func(func(c *runtime.Context) error {
		beats.Subscribe(c, func(m bus.Message[int]) { fmt.Println(c.Now(), m.Origin().Name, m.Body) })
		return nil
	})
	if _, err := rt.Deploy(runtime.Spec{Name: "ear"}, runtime.Use(listen)); err != nil {
		panic(err)
	}
	if _, err := rt.Deploy(runtime.Spec{Name: "heart"}, func() runtime.Verticle { return new(heart) }); err != nil {
		panic(err)
	}
	rt.Advance(2 * time.Second)
	// Output:
	// 1s heart 1
	// 2s heart 2
}
