package sensor

import (
	"fmt"
	"math"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// readings keeps each sensor's latest, so that a person can see that it responds.
type readings struct {
	scan     topic.Scan
	frame    topic.Frame
	sonar    topic.Range
	odometry topic.Odometry
	imu      topic.IMU
	battery  topic.Battery
}

func (r *readings) follow(c *runtime.Context) {
	keep(c, topic.SensorScan, &r.scan)
	keep(c, topic.SensorFrame, &r.frame)
	keep(c, topic.SensorRange, &r.sonar)
	keep(c, topic.SensorOdometry, &r.odometry)
	keep(c, topic.SensorIMU, &r.imu)
	keep(c, topic.SensorBattery, &r.battery)
}

func keep[T any](c *runtime.Context, t bus.Topic[T], latest *T) {
	t.Tap(c, func(m bus.Message[T]) { *latest = m.Body })
}

func (r *readings) describe(s topic.Sensor) string {
	switch s {
	case topic.Lidar:
		return describeScan(r.scan)
	case topic.Camera:
		return fmt.Sprintf("%d kB a picture", len(r.frame.JPEG)/1000)
	case topic.Sonar:
		if r.sonar.Range == 0 {
			return "no echo"
		}
		return fmt.Sprintf("%.2f m", r.sonar.Range)
	case topic.Encoder:
		return fmt.Sprintf("%.1f m/s", r.odometry.Speed)
	case topic.Gyro:
		return fmt.Sprintf("turning %s", toSide(r.imu.Gyro[2], "°/s"))
	default:
		return fmt.Sprintf("%.1f V, %.1f A", r.battery.Volts, r.battery.Amps)
	}
}

func describeScan(scan topic.Scan) string {
	nearest := -1
	for i, r := range scan.Ranges {
		if r > 0 && (nearest < 0 || r < scan.Ranges[nearest]) {
			nearest = i
		}
	}
	if nearest < 0 {
		return "nothing in reach"
	}
	return fmt.Sprintf("nearest %.2f m, %s", scan.Ranges[nearest], toSide(scan.AngleMin+float64(nearest)*scan.AngleStep, "°"))
}

func toSide(rad float64, unit string) string {
	switch degrees := math.Round(rad * 180 / math.Pi); {
	case degrees > 0:
		return fmt.Sprintf("%.0f%s left", degrees, unit)
	case degrees < 0:
		return fmt.Sprintf("%.0f%s right", -degrees, unit)
	}
	return "0" + unit
}
