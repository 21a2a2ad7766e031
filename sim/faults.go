package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

const (
	slipperyTraction = 0.4
	usualDelayMS     = 150
)

const faultNames = "link-loss, delay[=MS], dropout[=SENSOR], slippery, flat-battery or under-voltage"

// ParseFaults reads faults by their names. A dropout that names no sensor
// is of the lidar and the camera, which pilots steer by.
func ParseFaults(names []string) (f topic.Faults, err error) {
	for _, text := range names {
		name, value, valued := strings.Cut(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-"), "=")
		switches := map[string]*bool{"link-loss": &f.LinkLoss, "slippery": &f.Slippery, "flat-battery": &f.FlatBattery, "under-voltage": &f.UnderVoltage}
		switch {
		case switches[name] != nil && !valued:
			*switches[name] = true
		case name == "delay" && !valued:
			f.DelayMS = usualDelayMS
		case name == "delay":
			if f.DelayMS, err = strconv.ParseFloat(strings.TrimSuffix(value, "ms"), 64); err != nil {
				return f, fmt.Errorf("%.40q is no delay; give milliseconds, as in delay=150", value)
			}
		case name == "dropout" && !valued:
			f.Dropout = append(f.Dropout, topic.Lidar, topic.Camera)
		case name == "dropout":
			f.Dropout = append(f.Dropout, topic.Sensor(value))
		default:
			return f, fmt.Errorf("there is no fault %.40q; choose %s", text, faultNames)
		}
	}
	return f, f.Validate()
}

// CheckFaults refuses a fault that would change nothing on this car.
func (c Car) CheckFaults(f topic.Faults) error {
	switch {
	case f.FlatBattery && !c.Sensors.Has(topic.BatteryMonitor):
		return errors.New("this car has no battery monitor to notice a flat battery; try the hobby car")
	case f.UnderVoltage && c.Benchmark:
		return errors.New("this car has no Pi to notice under-voltage; try the hobby car")
	case len(f.Dropout) > 0 && !slices.ContainsFunc(f.Dropout, c.Sensors.Has):
		return fmt.Errorf("this car has no %s to drop out", f.Dropout[0])
	}
	return nil
}

func droppedOut(f topic.Faults, s topic.Sensor) bool { return slices.Contains(f.Dropout, s) }

var errLinkLost = errors.New("the simulated link is down")

// spoilLink loses or delays the driver's commands, until mend is called. A stop still gets through.
func spoilLink(b *bus.Bus, f topic.Faults) (mend func()) {
	if !f.LinkLoss && f.DelayMS == 0 {
		return func() {} // an interceptor would slow every message
	}
	return b.InterceptOutbound(func(d *bus.Delivery) error {
		if d.Reply || d.Address != topic.DriveManual.Address() && d.Address != topic.DriveProbe.Address() {
			return nil
		}
		if f.LinkLoss {
			return errLinkLost
		}
		d.Delay = seconds(f.DelayMS / 1000)
		return nil
	})
}
