package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/carctl/carctl/node/child"
	"github.com/carctl/carctl/runtime/js"
)

type typesCommand struct {
	Folder string `arg:"" optional:"" default:"." help:"Where your scripts are. Default: here."`
}

func (t typesCommand) Run() error {
	if err := os.MkdirAll(t.Folder, 0o755); err != nil {
		return err
	}
	// Pyright and VS Code look in typings by themselves, and Python does not import from it.
	declarations, python := filepath.Join(t.Folder, "carctl.d.ts"), filepath.Join(t.Folder, "typings")
	if err := os.WriteFile(declarations, []byte(js.Types), 0o644); err != nil {
		return err
	}
	if err := child.WriteClient(python); err != nil {
		return err
	}
	fmt.Printf("Wrote %s for JavaScript, and %s for Python.\n", declarations, filepath.Join(python, "carctl"))
	return nil
}
