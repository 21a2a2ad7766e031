package main

import (
	"testing"

	"github.com/carctl/carctl/examples/internal/exampletest"
)

func TestFibonacci(t *testing.T) {
	site := exampletest.Start(t, app)
	site.Expect("GET", "/fibonacci/30", "", "200 832040")
	site.Expect("GET", "/fibonacci/1000", "", "400 give a whole number from 0 to 45")
}
