package gpio

import (
	"fmt"
	"os"
	"strconv"

	"github.com/warthog618/go-gpiocdev"
	"golang.org/x/sys/unix"
)

// isLocked asks about a lock of [lockByte] without taking it.
func isLocked(path string, offset int) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(offset), Len: 1}
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// checkLine asks the kernel about a pin without claiming it.
func checkLine(pin int) error {
	name := "GPIO" + strconv.Itoa(pin)
	chipName, offset, err := gpiocdev.FindLine(name)
	if err != nil {
		return fmt.Errorf("no line named %s is within reach; on a Raspberry Pi, run `sudo usermod -aG gpio $USER` and log in again", name)
	}
	chip, err := gpiocdev.NewChip(chipName)
	if err != nil {
		return err
	}
	defer chip.Close()
	switch info, err := chip.LineInfo(offset); {
	case err != nil || !info.Used:
		return err
	case info.Consumer == "carctl":
		return ErrBusy
	default:
		return fmt.Errorf("%s is taken by %q; choose another pin, or remove the overlay or stop the program that has it", name, info.Consumer)
	}
}
