//go:build !linux

package js

// machineMemory is a small laptop's.
func machineMemory() uint64 { return 8 << 30 }
