//go:build !linux

package sensor

import (
	"errors"
	"io"
)

var errUnsupported = errors.New("real sensors need Linux on a Raspberry Pi; on this machine, try `carctl sim`")

// Serial implements [Devices].
func (Hardware) Serial(string, int, Sink[[]byte]) (io.WriteCloser, error) { return nil, errUnsupported }

// Camera implements [Devices].
func (Hardware) Camera(CameraConfig, Sink[[]byte]) (io.Closer, error) { return nil, errUnsupported }

// Sonar implements [Devices].
func (Hardware) Sonar(int, int, Sink[Edge]) (Pinger, error) { return nil, errUnsupported }

// Encoder implements [Devices].
func (Hardware) Encoder([]int, Sink[Edge]) (io.Closer, error) { return nil, errUnsupported }

// I2C implements [Devices].
func (Hardware) I2C(int) (I2C, error) { return nil, errUnsupported }
