package gpio

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrNoPWM is the refusal of a pwm: output by a machine that has none for its header.
var ErrNoPWM = errors.New("there is no PWM")

const enablePWM = "on a Raspberry Pi, add the lines `dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4` and " +
	"`dtparam=audio=off` to /boot/firmware/config.txt and reboot; on any other machine, try `carctl sim`"

// A chip's number changes with the kernel, but the end of its device link does not.
const (
	classicBlock = "20c000.pwm" // Zero 2 W, 3 and 4
	rp1Block     = "98000.pwm"  // Pi 5
)

// offHeaderBlocks do not reach the header: the Pi 4's second block, the twin of
// the Pi 5's, and the one in the Pi 5's processor.
var offHeaderBlocks = []string{"20c800.pwm", "9c000.pwm", "517a80.pwm"}

// pwmChip is the PWM block that serves the header.
type pwmChip struct {
	dir          string
	fourChannels bool
}

func findPWMChip(sysfsRoot string) (pwmChip, error) {
	class := filepath.Join(sysfsRoot, "class", "pwm")
	entries, _ := os.ReadDir(class) // no folder and no chip have the same cure
	var chips, unknown []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "pwmchip") {
			continue
		}
		dir := filepath.Join(class, entry.Name())
		link, _ := os.Readlink(filepath.Join(dir, "device"))
		is := func(block string) bool { return strings.HasSuffix(filepath.Base(link), block) }
		if is(classicBlock) || is(rp1Block) {
			return pwmChip{dir, is(rp1Block)}, nil
		}
		chips = append(chips, entry.Name())
		if !slices.ContainsFunc(offHeaderBlocks, is) {
			unknown = append(unknown, dir)
		}
	}
	switch {
	case len(chips) == 0:
		return pwmChip{}, fmt.Errorf("%w in %s: %s", ErrNoPWM, class, enablePWM)
	case len(chips) == 1 && len(unknown) == 1:
		return pwmChip{unknown[0], readAttribute(unknown[0], "npwm") == "4"}, nil
	default:
		return pwmChip{}, fmt.Errorf("%w in %s (%s) that serves the header's pins: %s", ErrNoPWM, class, strings.Join(chips, ", "), enablePWM)
	}
}

func (c pwmChip) channel(pin int) int {
	if c.fourChannels && pin >= 18 {
		return 2 + pin%2
	}
	return pin % 2
}

func (c pwmChip) channelDir(pin int) string {
	return filepath.Join(c.dir, "pwm"+strconv.Itoa(c.channel(pin)))
}
