package runtimetest_test

import (
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/runtimetest"
)

func Example() {
	t := exampleT{} // in a test, its *testing.T
	chimes := bus.At[string]("chimes")

	rt := runtimetest.New(t)
	defer rt.Close()
	rt.Start("clock", runtime.Func(func(c *runtime.Context) error {
		c.Every(8*time.Hour, func() { _ = chimes.Publish(c, c.Now().String()) })
		return nil
	}))
	heard := runtimetest.Record(rt, chimes)

	rt.Advance(25 * time.Hour)
	fmt.Println(heard())
	// Output: [8h0m0s 16h0m0s 24h0m0s]
}

// exampleT has what an example needs of a test.
type exampleT struct{ testing.TB }

func (exampleT) Helper()           {}
func (exampleT) Cleanup(func())    {}
func (exampleT) Output() io.Writer { return os.Stdout }
