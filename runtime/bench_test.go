package runtime_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// BenchmarkScale shows whether the cost of each thing grows with their number.
// Each is made, used once, and released by undeploying.
func BenchmarkScale(b *testing.B) {
	type job func(c *runtime.Context, i int, done func())
	for _, test := range []struct {
		name string
		make job
	}{
		{"addresses", func(c *runtime.Context, i int, done func()) {
			topic := bus.At[int](fmt.Sprint("address.", i))
			topic.Subscribe(c, func(bus.Message[int]) { done() })
			_ = topic.Send(c, i)
		}},
		{"consumers of one address", func(c *runtime.Context, i int, done func()) {
			work.Subscribe(c, func(bus.Message[int]) { done() })
			if i == 0 {
				c.Post(func() { _ = work.Publish(c, 0) })
			}
		}},
		{"timers", func(c *runtime.Context, i int, done func()) { c.After(time.Duration(i%997), done) }},
		{"children", func(c *runtime.Context, _ int, done func()) {
			c.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(*runtime.Context) error { done(); return nil })), nil)
		}},
	} {
		for _, n := range []int{100, 100_000} {
			b.Run(fmt.Sprint(test.name, "/", n), func(b *testing.B) {
				rt := runtime.New(runtime.Options{})
				defer rt.Close()
				for b.Loop() {
					var used sync.WaitGroup
					used.Add(n)
					d, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
						for i := range n {
							test.make(c, i, used.Done)
						}
						return nil
					})))
					if err != nil {
						b.Fatal(err)
					}
					used.Wait()
					if err := d.Undeploy(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/each")
			})
		}
	}
}

// BenchmarkFutures shows whether the cost of a future grows with the number that are composed.
func BenchmarkFutures(b *testing.B) {
	for _, n := range []int{100, 100_000} {
		measure := func(name string, compose func(*runtime.Context) intFuture) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				rt := runtime.New(runtime.Options{})
				defer rt.Close()
				for b.ReportAllocs(); b.Loop(); {
					var f intFuture
					d, err := rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error { f = compose(c); return nil })))
					if err != nil {
						b.Fatal(err)
					}
					if got, err := f.Await(); got != n || d.Undeploy() != nil {
						b.Fatal(got, err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/each")
			})
		}
		measure("Then", func(c *runtime.Context) intFuture {
			f := runtime.Completed(c, 0, nil)
			for range n {
				f = runtime.Then(f, func(i int) intFuture { return runtime.Completed(c, i+1, nil) })
			}
			return f
		})
		measure("All", func(c *runtime.Context) intFuture {
			futures := make([]intFuture, n)
			for i := range futures {
				futures[i] = runtime.Completed(c, i, nil)
			}
			return runtime.Map(runtime.All(c, futures...), func(values []int) (int, error) { return len(values), nil })
		})
	}
}
