package sensor

import (
	"io/fs"
	"os"
)

// Hardware is the [Devices] of a Raspberry Pi.
type Hardware struct {
	// SysfsRoot is where /sys is: see [gpio.SysfsRoot].
	SysfsRoot string

	dev string // stands in for /dev in tests
}

// Sysfs implements [Devices].
func (h Hardware) Sysfs() fs.FS { return os.DirFS(h.SysfsRoot) }
