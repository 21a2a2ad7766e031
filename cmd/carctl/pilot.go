package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/script"
)

// pilotName is a --pilot flag, checked as usage: a built-in pilot, or a script's file.
type pilotName string

func (p pilotName) Validate() (err error) {
	if script.Is(string(p)) {
		_, err = os.Stat(string(p))
	} else if _, err = p.lookup(); err != nil {
		err = fmt.Errorf("%w, or name a .py or .js file", err)
	}
	return err
}

// lookup finds a built-in pilot.
func (p pilotName) lookup() (autonomy.Definition, error) {
	return autonomy.Lookup(strings.ToLower(string(p)))
}

// name is what the car calls the pilot.
func (p pilotName) name() string {
	if script.Is(string(p)) {
		return script.Name(string(p))
	}
	return strings.ToLower(string(p))
}

// open finds a built-in pilot, or loads a script.
func (p pilotName) open(ctx context.Context, o script.Options) (autonomy.Definition, error) {
	if !script.Is(string(p)) {
		return p.lookup()
	}
	var pilot autonomy.Definition
	loaded := make(chan error, 1)
	go func() {
		var err error
		pilot, err = script.Load(string(p), o)
		loaded <- err
	}()
	select {
	case err := <-loaded:
		return pilot, err
	case <-ctx.Done(): // the script ends with this process
		return autonomy.Definition{}, context.Cause(ctx)
	}
}

// pilotsWith lists the built-in pilots, and the chosen one, if any, in place of its namesake.
func pilotsWith(ctx context.Context, chosen *pilotName, python string) ([]autonomy.Definition, error) {
	pilots := autonomy.Registered()
	if chosen == nil || !script.Is(string(*chosen)) {
		return pilots, nil
	}
	pilot, err := chosen.open(ctx, script.Options{Python: python})
	return append(slices.DeleteFunc(pilots, func(d autonomy.Definition) bool { return d.Name == pilot.Name }), pilot), err
}
