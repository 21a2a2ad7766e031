package js

import (
	"math"
	"sync"
	"syscall"
)

// machineMemory is no more than a process can address.
var machineMemory = sync.OnceValue(func() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return math.MaxInt
	}
	return min(uint64(info.Totalram)*uint64(info.Unit), math.MaxInt) //nolint:unconvert // narrower on a 32-bit Pi
})
