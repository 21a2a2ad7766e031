package sensor

import (
	"context"
	"math"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// chips is a bus on which each address has registers, and which notes what is written.
type chips struct {
	Hardware
	mu        sync.Mutex // each chip's driver has a goroutine of its own
	registers map[uint16]map[byte][]byte
	touched   map[uint16]bool
	changed   []uint16
}

func newChips(t *testing.T, registers map[uint16]map[byte][]byte) *chips {
	return &chips{Hardware: Hardware{SysfsRoot: t.TempDir()}, registers: registers, touched: map[uint16]bool{}}
}

func (c *chips) I2C(int) (I2C, error) { return c, nil }
func (*chips) Close() error           { return nil }

func (c *chips) Tx(address uint16, write, read []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.touched[address] = true; c.registers[address] == nil {
		return syscall.EIO
	}
	if len(write) != 1 || len(read) == 0 {
		c.changed = append(c.changed, address)
	}
	copy(read, c.registers[address][write[0]])
	return nil
}

var (
	// 11.98 V and -32 mV, as the data sheet writes them.
	anINA219  = map[byte][]byte{0: {0x39, 0x9f}, 1: {0xf3, 0x80}, 2: {0x5d, 0x98}}
	anMPU6050 = map[byte][]byte{0x75: {0x68}, 0x3b: {0xe0, 0, 0, 0, 0x20, 0, 1, 2, 0, 0, 0, 0, 0xe8, 0xf9}}
)

func TestChipsReadInTheirDataSheetsUnits(t *testing.T) {
	volts, amps, err := readINA(chip{Chip: Chip{}.or(0x40), bus: newChips(t, map[uint16]map[byte][]byte{0x40: anINA219})}, 0.1)
	if err != nil || math.Abs(volts-11.98) > 1e-9 || math.Abs(amps+0.32) > 1e-9 {
		t.Errorf("%v V, %v A, %v", volts, amps, err)
	}
	imu := parseMPU([mpuSampleSize]byte(anMPU6050[0x3b]), IMUConfig{})
	if imu.Accel != [3]float64{-9.80665, 0, 9.80665} || math.Abs(imu.Gyro[2]+math.Pi/2) > 1e-9 {
		t.Errorf("%+v", imu)
	}
}

func TestDetectingChipsChangesNoneAndLeavesTheOutputsAlone(t *testing.T) {
	bus := newChips(t, map[uint16]map[byte][]byte{
		0x40: {0: {0x20, 0x04}},                          // the car's PCA9685
		0x41: {0: {0x11, 0x11}}, 0x43: {0: {0x21, 0x07}}, // others, fresh and set up
		0x42: anINA219, 0x44: {0: {0xff, 0xff}},
		0x68: {0x75: {0}}, 0x69: anMPU6050,
	})
	outputs := []gpio.Address{{Kind: gpio.PCA9685, Bus: 1, Chip: 0x40}}
	var settings []map[string]any
	for _, f := range detectChips(bus, Config{}, outputs) {
		settings = append(settings, f.Settings)
	}
	want := []map[string]any{{"sensors.imu.address": 0x69}, {"sensors.battery.address": 0x42, "sensors.battery.low_volts": 9.9}}
	if !reflect.DeepEqual(settings, want) || bus.touched[0x40] || len(bus.changed) > 0 {
		t.Errorf("found %v, touched %v, changed %v", settings, bus.touched, bus.changed)
	}
	clear(bus.touched)
	if again := detectChips(bus, Config{IMU: &IMUConfig{}, Battery: &BatteryConfig{}}, outputs); len(again)+len(bus.touched) > 0 {
		t.Errorf("with both in use, found %v and touched %v", again, bus.touched)
	}
}

func TestAMissingOrWrongChipIsNamedAndNeverWrittenTo(t *testing.T) {
	config := Config{IMU: &IMUConfig{}, Battery: &BatteryConfig{LowVolts: 6.6}}
	for want, registers := range map[string]map[uint16]map[byte][]byte{
		"no answer": nil,
		"is no":     {0x68: {0x75: {0}}, 0x40: {0: {0x11, 0x11}}},
	} {
		bus := newChips(t, registers)
		states, err := Check(context.Background(), bus, config)
		if err != nil || len(bus.changed) > 0 {
			t.Fatal(err, bus.changed)
		}
		for i, address := range []string{"0x68", "0x40"} {
			for _, words := range []string{want, address + " on I2C bus 1", "i2cdetect -y 1"} {
				if states[i].Condition != topic.Failed || !strings.Contains(states[i].Problem, words) {
					t.Errorf("%+v lacks %q", states[i], words)
				}
			}
		}
	}
}

func TestOnlyThreeUnbrokenSecondsOfLowVoltageDisarm(t *testing.T) {
	var c charge
	for _, step := range []struct {
		seconds, volts  float64
		limited, disarm bool
	}{
		{0, 8, false, false}, {1, 6.5, true, false}, {3.9, 6.5, true, false}, {4, 6.7, true, false},
		{5, 6.5, true, false}, {7.9, 6.5, true, false}, {8, 6.5, true, true},
		{9, 6.7, true, true}, {10, 6.9, true, false}, {11, 8, false, false},
	} {
		limit, limited := c.judge(topic.Battery{Tick: topic.Tick(step.seconds * 1000), Volts: step.volts, LowVolts: 6.6})
		if limited != step.limited || limit.Disarm != step.disarm || limit.Validate() != nil {
			t.Errorf("%+v: %+v, %v", step, limit, limited)
		}
	}
}

func TestAGyrosOffsetIsLearnedOnlyAtRest(t *testing.T) {
	var g gyroOffset
	var now time.Duration
	hold := func(rate, throttle float64) (reads float64) {
		for range 100 {
			now += topic.Period
			g.notice(now, throttle)
			reads = g.remove(now, [3]float64{2: rate})[2]
		}
		return reads
	}
	if rest, turning, coasting := hold(0.1, 0), hold(0.3, 0.2), hold(0.3, 0); math.Abs(rest)+math.Abs(turning-0.2)+math.Abs(coasting-0.2) > 1e-9 {
		t.Errorf("%v at rest, %v turning, %v coasting", rest, turning, coasting)
	}
}

func FuzzChipsStayWithinTheirRanges(f *testing.F) {
	f.Add(anMPU6050[0x3b], anINA219[inaBus], anINA219[inaShunt], true)
	f.Fuzz(func(t *testing.T, motion, busVolts, shunt []byte, upsideDown bool) {
		var sample [mpuSampleSize]byte
		copy(sample[:], motion)
		imu := parseMPU(sample, IMUConfig{UpsideDown: upsideDown})
		for axis := range 3 {
			if !(math.Abs(imu.Accel[axis]) <= 4*9.81 && math.Abs(imu.Gyro[axis]) <= radians(501)) {
				t.Errorf("%+v", imu)
			}
		}
		bus := newChips(t, map[uint16]map[byte][]byte{0x40: {inaBus: busVolts, inaShunt: shunt}})
		volts, amps, err := readINA(chip{Chip: Chip{}.or(0x40), bus: bus}, 0.1)
		if err != nil || volts < 0 || volts > 32.8 || math.Abs(amps) > 3.3 {
			t.Errorf("%v V, %v A, %v", volts, amps, err)
		}
	})
}
