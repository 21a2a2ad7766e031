package gpio

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/warthog618/go-gpiocdev"
	"golang.org/x/sys/unix"
)

// headerLine is a GPIO pin. The kernel gives each to one process at a time.
type headerLine struct {
	*gpiocdev.Line
	isOutput bool
}

// openLine claims a pin as it is. The first write makes it an output.
func openLine(pin int) (device, error) {
	name := "GPIO" + strconv.Itoa(pin)
	chip, offset, err := gpiocdev.FindLine(name)
	if err != nil {
		return nil, fmt.Errorf("no line named %s is within reach (%w); on a Raspberry Pi, run `sudo usermod -aG gpio $USER` "+
			"and log in again; on any other machine, try `carctl sim`", name, err)
	}
	line, err := gpiocdev.RequestLine(chip, offset, gpiocdev.AsIs, gpiocdev.WithConsumer("carctl"))
	if errors.Is(err, unix.EBUSY) {
		return nil, ErrBusy
	}
	if err != nil {
		return nil, err
	}
	return &headerLine{Line: line}, nil
}

func (l *headerLine) write(w Write) error {
	if l.isOutput {
		return l.SetValue(int(w.Value))
	}
	err := l.Reconfigure(gpiocdev.AsOutput(int(w.Value)))
	l.isOutput = err == nil
	return err
}

func stopLine(w Write) error {
	line, err := openLine(w.Address.Pin)
	if err != nil {
		return err
	}
	return cmp.Or(line.write(w), line.Close())
}
