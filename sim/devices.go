package sim

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"syscall"
	"testing/fstest"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

// Devices is a [sensor.Devices] whose sensors are twins in a world: each speaks
// its device's own protocol. It is safe for concurrent use.
type Devices struct {
	config sensor.Config
	track  *Track

	mu     sync.Mutex // also guards every twin
	faults topic.Faults
	open   []twin
	mpu    mpuTwin
	ina    inaTwin
}

// twin is a device that emits by itself while it is open.
type twin interface{ step(*moment) }

// moment is the world after a step, as the twins see it.
type moment struct {
	*World
	c      *runtime.Context
	errors odometryError
	before Motion
}

// NewDevices returns the sensors of a world's car.
func NewDevices(w *World) *Devices {
	return &Devices{config: w.Car.Sensors.WithDefaults(), track: w.Track, faults: w.Faults, mpu: newMPUTwin()}
}

func (d *Devices) step(m *moment) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults = m.Faults
	for _, t := range d.open {
		t.step(m)
	}
	if d.config.IMU != nil {
		d.mpu.step(m, d.config.IMU)
	}
	if d.config.Battery != nil {
		d.ina.step(m, d.config.Battery)
	}
}

// plug is an open twin.
type plug struct {
	devices *Devices
	twin    twin
}

func (d *Devices) connect(t twin) plug {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = append(d.open, t)
	return plug{d, t}
}

func (p plug) Close() error {
	p.locked(func() { p.devices.open = slices.DeleteFunc(p.devices.open, func(t twin) bool { return t == p.twin }) })
	return nil
}

func (p plug) locked(f func()) {
	p.devices.mu.Lock()
	defer p.devices.mu.Unlock()
	f()
}

func (d *Devices) currentFaults() topic.Faults {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.faults
}

// Serial implements [sensor.Devices].
func (d *Devices) Serial(port string, baud int, to sensor.Sink[[]byte]) (io.WriteCloser, error) {
	c := d.config.Lidar
	if c == nil || port != c.Port || droppedOut(d.currentFaults(), topic.Lidar) {
		return nil, fmt.Errorf("cannot open %s (%w); plug the lidar in", port, fs.ErrNotExist)
	}
	lidar := newLidarTwin(*c, baud, to)
	return serialPlug{d.connect(lidar), lidar}, nil
}

type serialPlug struct {
	plug
	lidar *lidarTwin
}

func (p serialPlug) Write(data []byte) (int, error) {
	p.locked(func() { p.lidar.hear(data) })
	return len(data), nil
}

// Camera implements [sensor.Devices].
func (d *Devices) Camera(c sensor.CameraConfig, to sensor.Sink[[]byte]) (io.Closer, error) {
	if d.config.Camera == nil {
		return nil, missing(topic.Camera)
	}
	return d.connect(newCameraTwin(c, newRenderer(d.track, d.config.Camera.View(), c.Width, c.Height), to)), nil
}

// Sonar implements [sensor.Devices].
func (d *Devices) Sonar(_, echo int, to sensor.Sink[sensor.Edge]) (sensor.Pinger, error) {
	if d.config.Sonar == nil {
		return nil, missing(topic.Sonar)
	}
	sonar := &sonarTwin{mount: d.config.Sonar.Mount, pin: echo, to: to}
	return sonarPlug{d.connect(sonar), sonar}, nil
}

type sonarPlug struct {
	plug
	sonar *sonarTwin
}

func (p sonarPlug) Ping() error {
	p.locked(func() { p.sonar.pinged = true })
	return nil
}

// Encoder implements [sensor.Devices].
func (d *Devices) Encoder(pins []int, to sensor.Sink[sensor.Edge]) (io.Closer, error) {
	if d.config.Encoder == nil {
		return nil, missing(topic.Encoder)
	}
	return d.connect(&encoderTwin{metresPerPulse: d.config.Encoder.MetresPerPulse, pins: pins, to: to}), nil
}

// I2C implements [sensor.Devices].
func (d *Devices) I2C(bus int) (sensor.I2C, error) { return i2cBus{d, bus}, nil }

type i2cBus struct {
	*Devices
	number int
}

func (b i2cBus) Tx(address uint16, write, read []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	answers := func(s topic.Sensor, at sensor.Chip) bool {
		return *at.Bus == b.number && at.Address == int(address) && !droppedOut(b.faults, s)
	}
	switch c := b.config; {
	case c.IMU != nil && answers(topic.Gyro, c.IMU.Chip):
		b.mpu.tx(write, read)
	case c.Battery != nil && answers(topic.BatteryMonitor, c.Battery.Chip):
		b.ina.tx(write, read)
	default:
		return syscall.EIO
	}
	return nil
}

func (i2cBus) Close() error { return nil }

// Sysfs implements [sensor.Devices].
func (d *Devices) Sysfs() fs.FS {
	alarm := "0\n"
	if d.currentFaults().UnderVoltage {
		alarm = "1\n"
	}
	return fstest.MapFS{
		"class/hwmon/hwmon0/name":            {Data: []byte("rpi_volt\n")},
		"class/hwmon/hwmon0/in0_lcrit_alarm": {Data: []byte(alarm)},
		"class/thermal/thermal_zone0/temp":   {Data: []byte("48000\n")},
	}
}

func missing(s topic.Sensor) error {
	return fmt.Errorf("the simulated car has no %s; list one in a car.toml, and start again with --car", s)
}

// mounted returns where a sensor is in the world.
func mounted(car grid.Pose, m sensor.Mount) grid.Pose {
	return grid.Pose{Point: car.ToWorld(grid.Point{X: m.X, Y: m.Y}), Yaw: car.Yaw + m.Yaw()}
}
