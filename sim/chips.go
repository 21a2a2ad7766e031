package sim

import (
	"encoding/binary"
	"math"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

const (
	mpuGyroRange, mpuAccelRange = 0x1b, 0x1c
	mpuAccel, mpuGyro           = 0x3b, 0x43
	mpuPower, mpuAsleep         = 0x6b, 0x40
	mpuIdentity                 = 0x75

	gyroAtRest = 0.03  // rad/s, which the driver has to learn
	gyroNoise  = 0.001 // rad/s
)

// mpuTwin is the registers of an MPU6050, which starts asleep.
type mpuTwin struct {
	registers [256]byte
	selected  byte
}

func newMPUTwin() mpuTwin {
	return mpuTwin{registers: [256]byte{mpuPower: mpuAsleep, mpuIdentity: 0x68}}
}

func (t *mpuTwin) tx(write, read []byte) {
	if len(write) > 0 {
		t.selected = write[0]
		copy(t.registers[t.selected:], write[1:])
	}
	copy(read, t.registers[t.selected:])
}

func (t *mpuTwin) step(m *moment, c *sensor.IMUConfig) {
	if droppedOut(m.Faults, topic.Gyro) {
		*t = newMPUTwin()
	}
	if t.registers[mpuPower]&mpuAsleep != 0 {
		return
	}
	now := m.Motion()
	change := now.velocity().Sub(m.before.velocity().Rotate(grid.Direction(m.before.Yaw - now.Yaw)))
	accel := change.Scale(1 / dt).Unrotate(grid.Direction(c.YawDeg * math.Pi / 180))
	yawRate := now.YawRate + gyroAtRest + gyroNoise*m.c.Rand().NormFloat64()
	if now.Speed != 0 {
		yawRate += m.errors.yawRate // from vibration, so no calibration at rest removes it
	}
	up := 1.0
	if c.UpsideDown {
		up = -1
	}
	counts := func(rangeRegister byte, finest float64) float64 {
		return finest / float64(int(1)<<(t.registers[rangeRegister]>>3&3))
	}
	for axis, value := range [...]float64{accel.X, up * accel.Y, up * gravity} {
		putWord(t.registers[mpuAccel+2*axis:], value/gravity*counts(mpuAccelRange, 16384))
	}
	putWord(t.registers[mpuGyro+4:], up*yawRate*180/math.Pi*counts(mpuGyroRange, 131))
}

func putWord(into []byte, value float64) {
	binary.BigEndian.PutUint16(into, uint16(int16(math.Round(clamp(value, math.MaxInt16)))))
}

// inaTwin is the registers of an INA219, with the settings that it has at power-on.
type inaTwin struct {
	shunt, bus [2]byte
	selected   byte
}

func (t *inaTwin) tx(write, read []byte) {
	if len(write) > 0 {
		t.selected = write[0]
	}
	switch clear(read); t.selected {
	case 0:
		copy(read, []byte{0x39, 0x9f})
	case 1:
		copy(read, t.shunt[:])
	case 2:
		copy(read, t.bus[:])
	}
}

// step gives a battery that sags under the motor's load, and never runs down by itself.
func (t *inaTwin) step(m *moment, c *sensor.BatteryConfig) {
	const charged, flat, sagPerAmp = 1.22, 0.96, 0.012 // shares of the low voltage
	const idleAmps, motorAmps, converted = 0.6, 2.5, 2
	amps, level := idleAmps+motorAmps*math.Abs(m.Car.throttle(m.pulses.Throttle)), charged
	if m.Faults.FlatBattery {
		level = flat
	}
	putWord(t.shunt[:], amps*c.ShuntOhms/10e-6)
	binary.BigEndian.PutUint16(t.bus[:], uint16(c.LowVolts*(level-sagPerAmp*amps)/0.004)<<3|converted)
}
