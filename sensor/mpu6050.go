package sensor

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	mpuIdentity   = 0x75
	mpuSamples    = 0x3b // big-endian words: three of acceleration, temperature, three of rotation
	mpuSampleSize = 14

	mpuAccelScale = 9.80665 / 8192       // m/s² for each count
	mpuGyroScale  = math.Pi / 180 / 65.5 // rad/s for each count
)

// mpuSetUp lists registers with their values.
var mpuSetUp = [][]byte{
	{0x6b, 0x01}, // wake, on the gyro's clock
	{0x1a, 0x04}, // filter to 20 Hz, below half the rate of polling
	{0x1b, 0x08}, // ±500 degrees a second
	{0x1c, 0x08}, // ±4 g
}

// mpuIdentities also has the MPU6500 and its kin, which are sold as MPU6050 and share these registers.
var mpuIdentities = []byte{0x68, 0x70, 0x71, 0x72, 0x73}

func identifyMPU(c chip) error {
	var identity [1]byte
	if err := c.read(mpuIdentity, identity[:]); err != nil {
		return err
	}
	if !slices.Contains(mpuIdentities, identity[0]) {
		return c.stranger()
	}
	return nil
}

// parseMPU turns a sample into the car's frame.
func parseMPU(sample [mpuSampleSize]byte, c IMUConfig) topic.IMU {
	sin, cos := math.Sincos(radians(c.YawDeg))
	vector := func(data []byte, scale float64) [3]float64 {
		x, y, z := signedWord(data)*scale, signedWord(data[2:])*scale, signedWord(data[4:])*scale
		if c.UpsideDown {
			y, z = -y, -z
		}
		return [3]float64{x*cos - y*sin, x*sin + y*cos, z}
	}
	return topic.IMU{Accel: vector(sample[:], mpuAccelScale), Gyro: vector(sample[8:], mpuGyroScale)}
}

func signedWord(data []byte) float64 { return float64(int16(binary.BigEndian.Uint16(data))) }

func imuDriver(c IMUConfig, devices Devices) *supervisor {
	var offset gyroOffset
	v := chipDriver("MPU6050", c.Chip, devices, func(s *session, mpu chip) error {
		if err := identifyMPU(mpu); err != nil {
			return err
		}
		for _, setting := range mpuSetUp {
			if err := mpu.tx(setting, nil); err != nil {
				return err
			}
		}
		var sample [mpuSampleSize]byte
		s.poll(topic.Period, func() error { return mpu.read(mpuSamples, sample[:]) }, func(at time.Duration) {
			if sample == [mpuSampleSize]byte{} {
				return // it is waking, or a dip in power put it to sleep, which the silence will cure
			}
			reading := parseMPU(sample, c)
			reading.Tick, reading.Gyro = topic.TickAt(at), offset.remove(at, reading.Gyro)
			_ = topic.SensorIMU.Publish(s.c, reading) // consumers keep the latest
			s.alive()
		})
		return nil
	})
	v.start = func(ctx *runtime.Context) {
		topic.DriveOut.Tap(ctx, func(m bus.Message[topic.Output]) { offset.notice(ctx.Now(), m.Body.Throttle) })
		topic.SensorOdometry.Tap(ctx, func(m bus.Message[topic.Odometry]) { offset.notice(ctx.Now(), m.Body.Speed) })
	}
	return v
}
