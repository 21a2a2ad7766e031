package main

import (
	"testing"

	"github.com/carctl/carctl/examples/internal/exampletest"
)

func TestEcho(t *testing.T) {
	site := exampletest.Start(t, app)
	site.Expect("POST", "/echo", "hello", "200 hello")
	site.Expect("POST", "/echo", "", "400 say something")
}
