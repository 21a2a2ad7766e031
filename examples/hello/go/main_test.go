package main

import (
	"testing"

	"github.com/carctl/carctl/examples/internal/exampletest"
)

func TestHello(t *testing.T) {
	site := exampletest.Start(t, app)
	site.Expect("GET", "/", "", "200 Hello, world!")
	site.Expect("GET", "/Ada", "", "200 Hello, Ada!")
}
