package doctor

import (
	"slices"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/sensor"
)

// wiring is what a car needs of its machine.
type wiring struct {
	pwmPins []int
	buses   []int // I2C
	lines   bool  // GPIO outputs
	pins    bool  // GPIO of any kind
	port    string
	camera  string
}

// wiring takes a car with no config to need what any kit does.
func (v visit) wiring() (w wiring) {
	if v.problem != nil {
		return wiring{pwmPins: []int{12, 13}, buses: []int{1}}
	}
	for _, a := range v.config.Outputs() {
		switch a.Kind {
		case gpio.PWM:
			w.pwmPins = append(w.pwmPins, a.Pin)
		case gpio.PCA9685:
			w.buses = append(w.buses, a.Bus)
		default:
			w.lines = true
		}
	}
	sensors := v.config.Sensors.WithDefaults()
	w.pins = w.lines || sensors.Sonar != nil || sensors.Encoder != nil
	if sensors.IMU != nil {
		w.buses = append(w.buses, *sensors.IMU.Bus)
	}
	if sensors.Battery != nil {
		w.buses = append(w.buses, *sensors.Battery.Bus)
	}
	if sensors.Lidar != nil {
		w.port = sensors.Lidar.Port
	}
	if sensors.Camera != nil {
		if w.camera = sensors.Camera.Device; sensors.Camera.Model == sensor.PiCamera {
			w.camera = "/dev/media0"
		}
	}
	slices.Sort(w.pwmPins)
	slices.Sort(w.buses)
	w.buses = slices.Compact(w.buses)
	return w
}
