package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

var (
	knownModel = regexp.MustCompile(`^Raspberry Pi (Zero 2|[345])\b`)
	fifthModel = regexp.MustCompile(`^Raspberry Pi (Compute Module )?5`)
)

// hasRP1 reports whether the header is on the Pi 5's own I/O chip.
func (v visit) hasRP1() bool { return fifthModel.MatchString(v.model) }

func (v visit) board() topic.Finding {
	const name = "Board"
	switch {
	case !v.onPi():
		f := skip(name, fmt.Sprintf("this %s/%s machine is no Raspberry Pi", runtime.GOOS, runtime.GOARCH))
		f.Cure = "It can run `carctl sim` and `carctl flash`. To check a car, look under Setup in its page, or run `sudo carctl doctor` on it."
		return f
	case !knownModel.MatchString(v.model):
		return warn(name, v.model+" is not a board that carctl is made for", "If it misbehaves, use a Raspberry Pi Zero 2 W, 3, 4 or 5.")
	}
	return pass(name, v.model)
}

const (
	hotCelsius = 80 // where a Pi starts to slow itself down
	// saggedSinceBoot is a bit of the firmware's get_throttled.
	saggedSinceBoot = 1 << 16
)

func (v visit) power(ctx context.Context) []topic.Finding {
	const name = "Power"
	const cure = "Give the Pi a 5 V supply of its own, apart from the motor's and the servo's, through a short, thick cable."
	if !v.onPi() {
		return nil
	}
	board, unread := sensor.ReadBoard(os.DirFS(v.Sysfs))
	var throttled uint32
	said, _ := runProgram(ctx, "vcgencmd", "get_throttled") // without it, only the present is known
	_, unsaid := fmt.Sscanf(said, "throttled=0x%x", &throttled)

	supply := pass(name, "no under-voltage since the Pi started")
	switch {
	case board.UnderVoltage || throttled&1 != 0:
		supply = fail(name, "under-voltage: the 5 V supply is sagging now, and the Pi may restart", cure)
	case throttled&saggedSinceBoot != 0:
		supply = warn(name, "under-voltage: the 5 V supply has sagged since the Pi started", cure)
	case unsaid != nil && unread != nil:
		supply = skip(name, unread.Error())
	case unsaid != nil:
		supply.Detail = "no under-voltage at present"
	}
	heat := pass("Temperature", fmt.Sprintf("%.0f °C", board.Celsius))
	if board.Celsius == 0 {
		return []topic.Finding{supply}
	} else if board.Celsius >= hotCelsius {
		heat = warn(heat.Name, heat.Detail+", at which the Pi slows itself down", "Give it a heat sink, or more air.")
	}
	return []topic.Finding{supply, heat}
}

const (
	leastFree = 20e6
	amplyFree = 500e6
)

func (v visit) disk() topic.Finding {
	folder := v.Home
	for !exists(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	free, readOnly, err := node.DiskSpace(folder)
	if err != nil {
		return skip("Disk", err.Error())
	}
	return judgeDisk(v.Home, free, readOnly)
}

func judgeDisk(home string, free uint64, readOnly bool) topic.Finding {
	const name, makeRoom = "Disk", "Make room on it: delete old maps, logs and downloads."
	amount := fmt.Sprintf("%d MB", free/1e6)
	if free >= 1e9 {
		amount = strings.TrimSuffix(fmt.Sprintf("%.1f", float64(free)/1e9), ".0") + " GB"
	}
	detail := amount + " free for " + home
	switch {
	case readOnly:
		return fail(name, home+" is on a read-only disk, so nothing can be saved", "Restart. If it stays read-only, the card is failing: flash a new one.")
	case free < leastFree:
		return fail(name, "only "+detail+", so settings may not be saved", makeRoom)
	case free < amplyFree:
		return warn(name, "only "+detail, makeRoom)
	}
	return pass(name, detail)
}
