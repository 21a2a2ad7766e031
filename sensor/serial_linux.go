package sensor

import (
	"errors"
	"fmt"
	"io"
	"math"
	"syscall"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// Serial implements [Devices].
func (Hardware) Serial(name string, baud int, to Sink[[]byte]) (io.WriteCloser, error) {
	port, err := openPort(name, baud)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s (%w); %s", name, err, portCure(err))
	}
	_ = port.SetDTR(false) // starts an RPLidar A1's motor; not every port has the line
	_ = port.ResetInputBuffer()
	go func() {
		_, err := io.Copy(sinkWriter{to}, port)
		to.Lost(fmt.Errorf("lost %s (%w); check the lidar's cable", name, err))
	}()
	return port, nil
}

// openPort keeps the port from child processes, which the library does not. A
// child that held it would make a lidar return under another name when replugged.
func openPort(name string, baud int) (serial.Port, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	port, err := serial.Open(name, &serial.Mode{BaudRate: baud})
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // kernels before 5.11 go without
	return port, err
}

func portCure(err error) string {
	if refusal, ok := errors.AsType[*serial.PortError](err); ok {
		switch refusal.Code() {
		case serial.PermissionDenied:
			return "run `sudo usermod -aG dialout $USER` and log in again"
		case serial.PortBusy:
			return "stop the other program that is using it"
		}
	}
	return "plug the lidar in, or correct port under [sensors.lidar] in car.toml"
}
