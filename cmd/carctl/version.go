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

func release() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(version, built)
}

func (versionCommand) Run() error {
	_, err := fmt.Printf("carctl %s %s %s/%s\n", release(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
