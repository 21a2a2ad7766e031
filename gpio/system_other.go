//go:build !linux

package gpio

import (
	"fmt"
	"os"
)

var errUnsupported = fmt.Errorf("%w: real outputs need Linux on a Raspberry Pi; on this machine, try `carctl sim`", ErrNoPWM)

func onSysfs(*os.File) bool        { return false }
func lockByte(*os.File, int) error { return errUnsupported }
func openI2C(int) (i2cBus, error)  { return nil, errUnsupported }
func openLine(int) (device, error) { return nil, errUnsupported }
func stopLine(Write) error         { return errUnsupported }
