package runtime_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

func ExampleZip() {
	rt := runtime.New(runtime.Options{Lockstep: true})
	defer rt.Close()
	price, stock := bus.At[string]("price"), bus.At[string]("stock")

	_, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		price.Subscribe(c, func(m bus.Message[string]) { c.After(time.Second, func() { m.Reply(2.5) }) })
		stock.Subscribe(c, func(m bus.Message[string]) { c.After(time.Second, func() { m.Reply(4) }) })

		worth := runtime.Zip(runtime.Ask[float64](c, price, "tyre"), runtime.Ask[int](c, stock, "tyre"),
			func(each float64, count int) (float64, error) { return each * float64(count), nil })
		worth.OnDone(func(total float64, err error) { fmt.Println(c.Now(), total, err) })
		return nil
	})))
	if err != nil {
		panic(err)
	}
	rt.Advance(time.Minute)
	// Output: 1s 10 <nil>
}

func ExampleRetry() {
	rt := runtime.New(runtime.Options{Lockstep: true})
	defer rt.Close()
	weather := bus.At[string]("weather")

	_, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		weather.Subscribe(c, func(bus.Message[string]) { fmt.Println(c.Now(), "asked") }) // and never answers

		asked := runtime.Retry(c, runtime.Retries{Attempts: 2}, func() runtime.Future[string] {
			return runtime.Timeout(runtime.Ask[string](c, weather, "Oslo"), time.Second)
		})
		runtime.Recover(asked, func(err error) runtime.Future[string] {
			if errors.Is(err, runtime.ErrDeadline) {
				return runtime.Completed(c, "unknown", nil)
			}
			return runtime.Completed(c, "", err)
		}).OnDone(func(answer string, err error) { fmt.Println(c.Now(), answer, err) })
		return nil
	})))
	if err != nil {
		panic(err)
	}
	rt.Advance(time.Minute)
	// Output:
	// 0s asked
	// 1.1s asked
	// 2.1s unknown <nil>
}

func ExampleFuture_Await() {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()

	wait := runtime.Use(runtime.Func(func(c *runtime.Context) error {
		_, err := runtime.Sleep(c, time.Millisecond).Await()
		return err
	}))
	_, err := rt.Deploy(runtime.Spec{Name: "patient", Worker: true}, wait)
	fmt.Println(err)
	_, err = rt.Deploy(runtime.Spec{Name: "hasty"}, wait)
	fmt.Println(errors.Is(err, runtime.ErrBlocking))
	// Output:
	// <nil>
	// true
}
