package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by a release's build.
var version string

type versionCommand struct{}

func (versionCommand) Run() error {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	_, err := fmt.Printf("carctl %s %s %s/%s\n", cmp.Or(version, built), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
