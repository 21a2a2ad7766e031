package shared_test

import (
	"fmt"
	"time"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/shared"
)

// run deploys instances of a verticle, and lets a minute of lockstep time pass.
func run(instances int, start runtime.Func) {
	rt := runtime.New(runtime.Options{Lockstep: true})
	defer rt.Close()
	if _, err := rt.Deploy(runtime.Spec{Name: "example", Instances: instances}, runtime.Use(start)); err != nil {
		panic(err)
	}
	rt.Advance(time.Minute)
}

func ExampleMap() {
	run(1, func(c *runtime.Context) error {
		best := shared.NewMap[float64](shared.Cluster(c), "best laps")
		best.WithTTL(10*time.Second).Put("buggy", 18.2)
		show := func() {
			best.Get("buggy").OnDone(func(lap shared.Optional[float64], err error) {
				fmt.Println(lap.Value, lap.Found, err)
			})
		}
		show()
		c.After(10*time.Second, show)
		return nil
	})
	// Output:
	// 18.2 true <nil>
	// 0 false <nil>
}

func ExampleSet() {
	run(2, func(c *runtime.Context) error {
		shared.NewSet[string](shared.Local(c), "seen").Add("cone").OnDone(func(isNew bool, err error) {
			fmt.Println("new:", isNew, err)
		})
		return nil
	})
	// Output:
	// new: true <nil>
	// new: false <nil>
}

func ExampleCounter() {
	run(2, func(c *runtime.Context) error {
		shared.NewCounter(shared.Cluster(c), "starters").Add(1).OnDone(func(number int64, err error) {
			fmt.Println("start number", number, err)
		})
		return nil
	})
	// Output:
	// start number 1 <nil>
	// start number 2 <nil>
}

func ExampleAcquire() {
	run(3, func(c *runtime.Context) error {
		shared.Acquire(shared.Cluster(c), "pit lane", 3*time.Second).OnDone(func(lock *shared.Lock, err error) {
			if err != nil {
				fmt.Println(c.Now(), err)
				return
			}
			fmt.Println(c.Now(), "instance", c.Instance(), "is in the pits")
			lock.OnLost(func(why error) { fmt.Println("leave at once:", why) })
			c.After(2*time.Second, lock.Unlock)
		})
		return nil
	})
	// Output:
	// 0s instance 0 is in the pits
	// 2s instance 1 is in the pits
	// 3s shared: the lock is held by another: "pit lane" did not come free within 3s
}
