package gpiotest

import (
	"os"
	"path/filepath"
	"testing"
)

// KernelSysfs reads the running kernel's own /sys, for tests inside an emulated
// Pi. It leaves the channels off and unexported when the test ends.
func KernelSysfs(t testing.TB, model Model) *Sysfs {
	s := &Sysfs{Root: "/sys", model: model}
	t.Cleanup(func() {
		for pin, channel := range map[int]string{12: "0", 13: "1"} {
			// Both fail for a channel that the test never used.
			_ = os.WriteFile(filepath.Join(s.ChannelDir(pin), "enable"), []byte("0"), 0)
			_ = os.WriteFile(filepath.Join(s.chipDir(model.header), "unexport"), []byte(channel), 0)
		}
	})
	return s
}
