package main

import (
	"testing"

	"github.com/carctl/carctl/examples/internal/exampletest"
)

func TestNotesOutliveTheProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Run("first run", func(t *testing.T) {
		site := exampletest.Start(t, app)
		site.Expect("POST", "/notes", "charge the battery", "200 1")
		site.Expect("POST", "/notes", "it's \"quoted\"", "200 2")
	})
	site := exampletest.Start(t, app)
	site.Expect("GET", "/notes/2", "", "200 it's \"quoted\"")
	site.Expect("GET", "/notes/3", "", "404 no such note")
}
