// Package sensor reads a car's sensors. Each protocol is a pure parser, fed
// bytes or edges by a thin verticle, which gets them from [Devices]: the real
// ones on a Raspberry Pi, or the simulator's.
package sensor

import (
	"cmp"
	"math"
	"strings"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// Config is the [sensors] table of car.toml. A car has the sensors whose tables it lists.
type Config struct {
	Lidar   *LidarConfig   `toml:"lidar,omitempty"`
	Camera  *CameraConfig  `toml:"camera,omitempty"`
	Sonar   *SonarConfig   `toml:"sonar,omitempty"`
	Encoder *EncoderConfig `toml:"encoder,omitempty"`
	IMU     *IMUConfig     `toml:"imu,omitempty"`
	Battery *BatteryConfig `toml:"battery,omitempty"`
}

// The models of lidar and camera.
const (
	LD06      = "ld06"
	LD19      = "ld19"
	RPLidarA1 = "rplidar-a1"
	RPLidarC1 = "rplidar-c1"
	PiCamera  = "pi"
	USBCamera = "usb"
)

// Mount is a sensor's place in the car's frame, whose origin is midway between the axles.
type Mount struct {
	X      float64 `toml:"x,omitempty"`       // m forward
	Y      float64 `toml:"y,omitempty"`       // m to the left
	YawDeg float64 `toml:"yaw_deg,omitempty"` // anticlockwise from straight ahead
}

// Yaw returns the direction in which the sensor faces, in radians.
func (m Mount) Yaw() float64 { return radians(m.YawDeg) }

// LidarConfig is [sensors.lidar].
type LidarConfig struct {
	Model string `toml:"model"`
	Port  string `toml:"port,omitempty"`
	Mount
}

// CameraConfig is [sensors.camera].
type CameraConfig struct {
	Model  string `toml:"model"`
	Device string `toml:"device,omitempty"` // of a USB camera
	Width  int    `toml:"width,omitempty"`  // pixels
	Height int    `toml:"height,omitempty"` // pixels
	FPS    int    `toml:"fps,omitempty"`
	// UpsideDown turns a Pi camera's picture over.
	UpsideDown bool `toml:"upside_down,omitempty"`

	X        float64  `toml:"x,omitempty"`
	Y        float64  `toml:"y,omitempty"`
	Z        float64  `toml:"z,omitempty"`         // m above the floor
	PitchDeg *float64 `toml:"pitch_deg,omitempty"` // below the horizon
	FOVDeg   float64  `toml:"fov_deg,omitempty"`   // from left to right
}

// View returns where the camera is and what it takes in.
func (c CameraConfig) View() topic.View {
	c = c.withDefaults()
	return topic.View{X: c.X, Y: c.Y, Z: c.Z, Pitch: radians(*c.PitchDeg), FOV: radians(c.FOVDeg)}
}

// SonarConfig is [sensors.sonar], an HC-SR04.
type SonarConfig struct {
	Trigger gpio.Address `toml:"trigger"`
	Echo    gpio.Address `toml:"echo"`
	Mount
}

// EncoderConfig is [sensors.encoder].
type EncoderConfig struct {
	Pin gpio.Address `toml:"pin"`
	// PinB is a quadrature encoder's second channel, which follows Pin when the car goes forward.
	PinB gpio.Address `toml:"pin_b,omitempty"`
	// MetresPerPulse is how far the car goes from one rising edge on Pin to the next.
	MetresPerPulse float64 `toml:"metres_per_pulse"`
}

// Chip is a place on an I2C bus.
type Chip struct {
	Bus     *int `toml:"bus,omitempty"`
	Address int  `toml:"address,omitempty"`
}

// IMUConfig is [sensors.imu], an MPU6050 that lies flat.
type IMUConfig struct {
	Chip
	YawDeg     float64 `toml:"yaw_deg,omitempty"` // of its x arrow, anticlockwise from straight ahead
	UpsideDown bool    `toml:"upside_down,omitempty"`
}

// BatteryConfig is [sensors.battery], an INA219.
type BatteryConfig struct {
	Chip
	LowVolts  float64 `toml:"low_volts"`
	ShuntOhms float64 `toml:"shunt_ohms,omitempty"`
}

const (
	headerBus  = 1
	mpuAddress = 0x68
	inaAddress = 0x40
)

// Has reports whether the car is configured with a sensor.
func (c Config) Has(s topic.Sensor) bool { return c.model(s) != "" }

// model names the car's sensor of a kind, or is empty if it has none.
func (c Config) model(s topic.Sensor) string {
	switch {
	case s == topic.Lidar && c.Lidar != nil:
		return c.Lidar.withDefaults().Model
	case s == topic.Camera && c.Camera != nil:
		return c.Camera.withDefaults().Model
	case s == topic.Sonar && c.Sonar != nil:
		return "hc-sr04"
	case s == topic.Encoder && c.Encoder != nil && c.Encoder.PinB.IsZero():
		return "one channel"
	case s == topic.Encoder && c.Encoder != nil:
		return "quadrature"
	case s == topic.Gyro && c.IMU != nil:
		return "mpu6050"
	case s == topic.BatteryMonitor && c.Battery != nil:
		return "ina219"
	}
	return ""
}

// WithDefaults returns a copy with every key that was left out filled in.
func (c Config) WithDefaults() Config {
	if c.Lidar != nil {
		c.Lidar = new(c.Lidar.withDefaults())
	}
	if c.Camera != nil {
		c.Camera = new(c.Camera.withDefaults())
	}
	if c.IMU != nil {
		c.IMU = new(*c.IMU)
		c.IMU.Chip = c.IMU.or(mpuAddress)
	}
	if c.Battery != nil {
		c.Battery = new(*c.Battery)
		c.Battery.Chip, c.Battery.ShuntOhms = c.Battery.or(inaAddress), cmp.Or(c.Battery.ShuntOhms, 0.1)
	}
	return c
}

func (c LidarConfig) withDefaults() LidarConfig {
	c.Model, c.Port = modelName(c.Model), cmp.Or(c.Port, "/dev/ttyUSB0")
	return c
}

func (c CameraConfig) withDefaults() CameraConfig {
	if c.Model = modelName(c.Model); c.Model == USBCamera {
		c.Device = cmp.Or(c.Device, "/dev/video0")
	}
	c.Width, c.FPS = cmp.Or(c.Width, 320), cmp.Or(c.FPS, 20)
	c.Height = cmp.Or(c.Height, c.Width*3/8*2)
	c.Z, c.PitchDeg, c.FOVDeg = cmp.Or(c.Z, 0.18), cmp.Or(c.PitchDeg, new(20.0)), cmp.Or(c.FOVDeg, 62)
	return c
}

func (c Chip) or(address int) Chip {
	return Chip{cmp.Or(c.Bus, new(headerBus)), cmp.Or(c.Address, address)}
}

// modelName reads "RPLidar A1" as "rplidar-a1".
func modelName(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(text), "_", " ")), "-")
}

func radians(degrees float64) float64 { return degrees * math.Pi / 180 }
