package sensor

import (
	"cmp"
	"slices"

	"github.com/carctl/carctl/gpio"
)

// maxOffset, in metres, catches a mounting given in centimetres.
const maxOffset = 1

// Validate reports the first key that is wrong, as a [*gpio.ConfigError]. No
// sensor may share a pin or an I2C address with one of the car's outputs.
func (c Config) Validate(outputs ...gpio.Address) error {
	c = c.WithDefaults()
	w := &wiring{outputs: outputs}
	return cmp.Or(c.Lidar.validate(), c.Camera.validate(),
		c.Sonar.validate(w), c.Encoder.validate(w), c.IMU.validate(w), c.Battery.validate(w))
}

func (c *LidarConfig) validate() error {
	if c == nil {
		return nil
	}
	if !slices.Contains([]string{LD06, LD19, RPLidarA1, RPLidarC1}, c.Model) {
		return gpio.BadKey("lidar.model", "is %.40q, and must be %q, %q, %q or %q", c.Model, LD06, LD19, RPLidarA1, RPLidarC1)
	}
	return c.check("lidar")
}

func (c *CameraConfig) validate() error {
	switch {
	case c == nil:
		return nil
	case c.Model != PiCamera && c.Model != USBCamera:
		return gpio.BadKey("camera.model", "is %.40q, and must be %q for a camera on the ribbon cable, or %q", c.Model, PiCamera, USBCamera)
	case c.Model == PiCamera && c.Device != "":
		return gpio.BadKey("camera.device", "is only for a USB camera; remove it, or write model = %q", USBCamera)
	case c.Model == USBCamera && c.UpsideDown:
		return gpio.BadKey("camera.upside_down", "works only with a Pi camera; mount a USB camera the right way up")
	}
	return cmp.Or(
		between("camera.width", float64(c.Width), 64, 1920, "pixels"),
		between("camera.height", float64(c.Height), 48, 1440, "pixels"),
		between("camera.fps", float64(c.FPS), 5, 60, "frames a second"),
		Mount{X: c.X, Y: c.Y}.check("camera"),
		between("camera.z", c.Z, 0.01, maxOffset, "metres above the floor"),
		between("camera.pitch_deg", *c.PitchDeg, -30, 90, "degrees below the horizon"),
		between("camera.fov_deg", c.FOVDeg, 20, 170, "degrees"),
	)
}

func (c *SonarConfig) validate(w *wiring) error {
	if c == nil {
		return nil
	}
	return cmp.Or(w.pin("sonar.trigger", c.Trigger), w.pin("sonar.echo", c.Echo), c.check("sonar"))
}

func (c *EncoderConfig) validate(w *wiring) error {
	if c == nil {
		return nil
	}
	err := w.pin("encoder.pin", c.Pin)
	if !c.PinB.IsZero() {
		err = cmp.Or(err, w.pin("encoder.pin_b", c.PinB))
	}
	return cmp.Or(err, between("encoder.metres_per_pulse", c.MetresPerPulse, 0.0002, 0.5,
		"metres: divide the wheel's circumference by the pulses in one turn of it"))
}

func (c *IMUConfig) validate(w *wiring) error {
	if c == nil {
		return nil
	}
	return cmp.Or(w.chip("imu", c.Chip, mpuAddress, mpuAddress+1), Mount{YawDeg: c.YawDeg}.check("imu"))
}

func (c *BatteryConfig) validate(w *wiring) error {
	if c == nil {
		return nil
	}
	return cmp.Or(
		w.chip("battery", c.Chip, inaAddress, inaAddress+15),
		between("battery.low_volts", c.LowVolts, 2.5, 26, "volts: 3.3 for each lithium cell, so 6.6 for a 2S pack"),
		between("battery.shunt_ohms", c.ShuntOhms, 0.0001, 10, "ohms: a resistor marked R100 has 0.1"),
	)
}

func (m Mount) check(table string) error {
	return cmp.Or(
		between(table+".x", m.X, -maxOffset, maxOffset, "metres ahead of the point midway between the axles"),
		between(table+".y", m.Y, -maxOffset, maxOffset, "metres to the left of the car's middle"),
		between(table+".yaw_deg", m.YawDeg, -360, 360, "degrees"),
	)
}

func between(key string, value, low, high float64, unit string) error {
	switch {
	case value >= low && value <= high:
		return nil
	case value == 0:
		return gpio.BadKey(key, "is missing, and must be from %v to %v %s", low, high, unit)
	}
	return gpio.BadKey(key, "is %v, and must be from %v to %v %s", value, low, high, unit)
}

// wiring keeps two things off one pin or address.
type wiring struct {
	outputs []gpio.Address
	pins    []gpio.Address
}

func (w *wiring) pin(key string, a gpio.Address) error {
	switch {
	case a.Kind != gpio.GPIO:
		return gpio.BadKey(key, `must name a header pin by its GPIO number, such as "gpio:17"`)
	case slices.ContainsFunc(w.outputs, a.Overlaps):
		return gpio.BadKey(key, "is %v, which the steering or the throttle uses too; move it to a free pin", a)
	case slices.Contains(w.pins, a):
		return gpio.BadKey(key, "is %v, which is given twice; each signal needs a pin of its own", a)
	}
	w.pins = append(w.pins, a)
	return nil
}

func (w *wiring) chip(table string, c Chip, first, last int) error {
	switch {
	case *c.Bus < 0 || *c.Bus > 255:
		return gpio.BadKey(table+".bus", "is %d; the bus on the Pi's header is 1", *c.Bus)
	case c.Address < first || c.Address > last:
		return gpio.BadKey(table+".address", "is %#x, and must be from %#x to %#x, written with its 0x", c.Address, first, last)
	case drivesOutput(w.outputs, *c.Bus, c.Address):
		return gpio.BadKey(table+".address", "is %#x, where the PCA9685 is; bridge an address jumper on the sensor's board, and write address = %#x",
			c.Address, c.Address^1)
	}
	return nil
}

func drivesOutput(outputs []gpio.Address, bus, address int) bool {
	return slices.ContainsFunc(outputs, func(a gpio.Address) bool { return a.Kind == gpio.PCA9685 && a.Bus == bus && a.Chip == address })
}
