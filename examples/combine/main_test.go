package main

import (
	"testing"
	"time"

	"github.com/carctl/carctl/examples/internal/exampletest"
	"github.com/carctl/carctl/runtime/runtimetest"
)

func TestQuotes(t *testing.T) {
	site := exampletest.Start(t, app)
	site.Expect("GET", "/quote/tyre", "", "200 tyre: 16 in stock at 4.50")
	site.Expect("GET", "/quote/wing", "", "404 no such part")
}

func TestBothServicesAreAskedAtOnce(t *testing.T) {
	rt := runtimetest.New(t)
	for _, service := range app.Verticles[:3] {
		rt.Start(service.Spec.Name, service.New())
	}
	if got := runtimetest.Await(rt, quote(rt.Context, "servo")); got != "servo: 3 in stock at 12.00\n" || rt.Now() != 100*time.Millisecond {
		t.Errorf("%q after %v", got, rt.Now())
	}
}
