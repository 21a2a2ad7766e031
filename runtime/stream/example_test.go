package stream_test

import (
	"fmt"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/stream"
)

func Example() {
	rt := runtime.New(runtime.Options{Lockstep: true})
	defer rt.Close()
	squares := bus.At[int]("squares")

	reader := runtime.Func(func(c *runtime.Context) error {
		slow := stream.Throttle(c, stream.FromAddress(c, squares), time.Second)
		stream.Each(c, slow, func(n int) error {
			fmt.Println(c.Now(), n)
			return nil
		})
		return nil
	})
	writer := runtime.Func(func(c *runtime.Context) error {
		odd := stream.Filter(c, stream.Of(c, 1, 2, 3, 4, 5), func(n int) bool { return n%2 == 1 })
		squared := stream.Map(odd, func(n int) (int, error) { return n * n, nil })
		stream.Pipe(c, squared, stream.ToAddress(c, squares)).OnDone(func(_ struct{}, err error) {
			fmt.Println(c.Now(), "all taken:", err == nil)
		})
		return nil
	})
	for _, v := range []runtime.Verticle{reader, writer} {
		if _, err := rt.Deploy(runtime.Spec{}, runtime.Use(v)); err != nil {
			panic(err)
		}
	}
	rt.Advance(time.Minute)
	// Output:
	// 0s 1
	// 1s 9
	// 2s 25
	// 2s all taken: true
}
