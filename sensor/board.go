package sensor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	boardEvery = 500 * time.Millisecond // the kernel holds an alarm for two seconds
	hotCelsius = 80                     // where a Pi starts to slow itself down
)

// ReadBoard reads a Raspberry Pi's temperature and under-voltage alarm from the
// files under /sys. It fails on a machine that has no such alarm.
func ReadBoard(sysfs fs.FS) (topic.Board, error) {
	text := func(name string) string {
		data, _ := fs.ReadFile(sysfs, name) // a file that is missing matches nothing
		return strings.TrimSpace(string(data))
	}
	monitors, _ := fs.ReadDir(sysfs, "class/hwmon")
	for _, monitor := range monitors {
		if folder := path.Join("class/hwmon", monitor.Name()); text(folder+"/name") == "rpi_volt" {
			millidegrees, _ := strconv.Atoi(text("class/thermal/thermal_zone0/temp"))
			return topic.Board{Celsius: float64(millidegrees) / 1000, UnderVoltage: text(folder+"/in0_lcrit_alarm") == "1"}, nil
		}
	}
	return topic.Board{}, errors.New("this machine has no Raspberry Pi voltage monitor")
}

// boardMonitor is the verticle that watches the Pi itself.
type boardMonitor struct {
	devices Devices
	board   topic.Board
}

func (v *boardMonitor) Start(c *runtime.Context) error {
	runtime.RunBlocking(c, func(context.Context) (topic.Board, error) { return ReadBoard(v.devices.Sysfs()) }, func(board topic.Board, err error) {
		if err == nil {
			v.publish(c, board)
		}
		c.After(boardEvery, func() { _ = v.Start(c) })
	})
	return nil
}

func (v *boardMonitor) publish(c *runtime.Context, board topic.Board) {
	board.Tick, board.Sags = topic.TickAt(c.Now()), v.board.Sags
	if board.UnderVoltage && !v.board.UnderVoltage {
		board.Sags++
	}
	v.board = board
	_ = topic.SensorBoard.Publish(c, board) // consumers keep the latest
	if board.UnderVoltage {
		warn(c, "under-voltage", "under-voltage: the Pi's 5 V supply is sagging, and it may restart; give it a supply apart from the motor's")
	}
	if board.Celsius >= hotCelsius {
		warn(c, "heat", fmt.Sprintf("the Pi is at %.0f °C, and slows itself down; give it a heat sink or more air", board.Celsius))
	}
}
