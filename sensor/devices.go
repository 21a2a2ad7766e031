package sensor

import (
	"io"
	"io/fs"
	"time"
)

// Devices is the boundary between the drivers and their hardware. The simulator
// replaces it, and nothing above it. Its methods, and those of what they
// return, may block, and may be called from any goroutine.
type Devices interface {
	// Serial opens a port with DTR clear, and passes on the bytes that arrive.
	Serial(port string, baud int, to Sink[[]byte]) (io.WriteCloser, error)
	// Camera passes on a stream of JPEG pictures, cut into pieces anywhere.
	Camera(c CameraConfig, to Sink[[]byte]) (io.Closer, error)
	// Sonar claims a trigger pin, and passes on the edges of an echo pin.
	Sonar(trigger, echo int, to Sink[Edge]) (Pinger, error)
	// Encoder passes on the edges of one or two pins.
	Encoder(pins []int, to Sink[Edge]) (io.Closer, error)
	// I2C opens a bus.
	I2C(bus int) (I2C, error)
	// Sysfs returns the files under /sys.
	Sysfs() fs.FS
}

// Sink takes what a device emits. It never blocks, and is safe from any goroutine.
type Sink[T any] interface {
	// Put hands over an item, which must not be written again.
	Put(T)
	// Lost says why nothing more will come.
	Lost(error)
}

// Edge is a change of level on a pin.
type Edge struct {
	Pin    int
	Rising bool
	At     time.Duration // on the device's clock, which is good only for intervals
}

// Pinger is a sonar's trigger.
type Pinger interface {
	Ping() error
	io.Closer
}

// I2C is an open I2C bus.
type I2C interface {
	// Tx writes to a chip and then reads from it, in one transaction.
	Tx(address uint16, write, read []byte) error
	io.Closer
}
