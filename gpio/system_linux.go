package gpio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
	"periph.io/x/host/v3/sysfs"
)

// errUnsupported is nil, because Linux has the devices.
var errUnsupported error

func onSysfs(file *os.File) bool {
	var info unix.Statfs_t
	return unix.Fstatfs(int(file.Fd()), &info) == nil && info.Type == unix.SYSFS_MAGIC
}

// lockByte takes an advisory lock, which the kernel frees when the file closes
// or its process dies.
func lockByte(file *os.File, offset int) error {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(offset), Len: 1}
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return ErrBusy
	}
	return os.NewSyscallError("lock", err)
}

// linuxI2C opens the device twice, since periph does not lend its file for locks.
type linuxI2C struct {
	*sysfs.I2C
	locks *os.File
}

func openI2C(number int) (i2cBus, error) {
	locks, err := openI2CDevice("/dev/i2c-" + strconv.Itoa(number))
	if err != nil {
		return nil, err
	}
	bus, err := sysfs.NewI2C(number)
	if err != nil {
		locks.Close()
		return nil, err
	}
	return linuxI2C{bus, locks}, nil
}

func openI2CDevice(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w; turn I2C on with `sudo raspi-config nonint do_i2c 0`, or try `carctl sim`", err)
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w; run `sudo usermod -aG i2c $USER` and log in again", err)
	}
	return file, err
}

func (b linuxI2C) claim(lock int) error { return lockByte(b.locks, lock) }
func (b linuxI2C) Close() error         { return errors.Join(b.I2C.Close(), b.locks.Close()) }
