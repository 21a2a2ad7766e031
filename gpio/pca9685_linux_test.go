package gpio

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// modelBus is the model behind a file that takes real locks.
type modelBus struct {
	*chipModel
	locks *os.File
}

func (b modelBus) claim(lock int) error { return lockByte(b.locks, lock) }
func (b modelBus) Close() error         { return b.locks.Close() }

type rig struct {
	*testing.T
	*chipModel
	device string
}

func newRig(t *testing.T, clockHz float64) rig {
	r := rig{t, newChipModel(clockHz), filepath.Join(t.TempDir(), "i2c-1")}
	r.must(os.WriteFile(r.device, nil, 0o600))
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) openBus(int) (i2cBus, error) {
	file, err := openI2CDevice(r.device)
	return modelBus{r.chipModel, file}, err
}

// board returns hardware whose chip lives on the model's time axis.
func (r rig) board() *Hardware {
	h := Open(r.TempDir())
	bus, err := r.openBus(1)
	r.must(err)
	id := chipID{1, 0x40}
	h.buses[1] = bus
	h.chips[id] = &pca9685{bus: bus, id: id, sleep: r.pass, now: func() time.Time { return time.Unix(0, 0).Add(r.time) }}
	r.Cleanup(func() { r.must(h.Close()) })
	return h
}

func channel(n int) Address { return Address{Kind: PCA9685, Bus: 1, Chip: 0x40, Channel: n} }

func (r rig) pulse(h *Hardware, n int) Pulse {
	pulse, err := h.Pulse(channel(n))
	r.must(err)
	return pulse
}

func (r rig) wantWire(n int, want float64) {
	r.Helper()
	if got := r.wire(n); math.Abs(got-want) > 2.5 {
		r.Errorf("channel %d sends %v us, want %v", n, got, want)
	}
}

func (r rig) wantError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("got %v; want a mention of %q", err, part)
		}
	}
}

func TestPCA9685SendsPulsesDutiesAndLevels(t *testing.T) {
	r := newRig(t, 25e6)
	h := r.board()
	writes := []Write{WritePulse(channel(0), 1500), WriteDuty(channel(7), 0.5), WriteLevel(channel(15), true)}
	outputs, err := OpenOutputs(h, writes)
	r.must(err)
	if r.written != 0 {
		t.Error("opening wrote to the chip")
	}
	r.must(outputs.Write(writes...))
	const period = 4096 * 122 / 25.0
	r.wantWire(0, 1500)
	r.wantWire(7, period/2)
	r.wantWire(15, period)
	r.must(outputs.Stop(Stop{WriteOff(channel(0)), WriteDuty(channel(7), 0), WriteLevel(channel(15), false)}))
	for n := range 16 {
		r.wantWire(n, 0)
	}
}

func TestTheModelShowsThatSleepShortensAPulse(t *testing.T) {
	r := newRig(t, 25e6)
	r.leftRunning(101, 370)
	r.must(r.Tx(0x40, []byte{0xfd, 0x10}, nil))
	r.must(r.Tx(0x40, []byte{0x00, 0x10}, nil))
	if r.shortened != 1 {
		t.Errorf("pulses: %v", r.pulses[0])
	}
}

func TestPCA9685NeverShortensAPulse(t *testing.T) {
	r := newRig(t, 25e6)
	for _, clockHz := range []float64{25e6 * 0.85, 25e6, 25e6 * 1.15} {
		for _, prescale := range []byte{101, 121, 122, 255} {
			for phase := time.Duration(0); phase < 50*time.Millisecond; phase += 370 * time.Microsecond {
				*r.chipModel = *newChipModel(clockHz)
				r.leftRunning(prescale, 370)
				r.pass(phase)
				h := r.board()
				pulse := r.pulse(h, 0)
				r.must(pulse.Set(1500))
				r.pass(25*time.Millisecond + phase)
				r.must(pulse.Off())
				r.wantWire(0, 0)
				r.must(h.Close())
				if r.shortened != 0 || len(r.pulses[0]) == 0 {
					t.Fatalf("clock %v, prescale %d, phase %v: pulses %v", clockHz, prescale, phase, r.pulses[0])
				}
			}
		}
	}
}

func TestPCA9685ThatIsSetUpIsNotDisturbed(t *testing.T) {
	r := newRig(t, 25e6)
	r.leftRunning(121, 307)
	r.must(r.pulse(r.board(), 1).Set(1200))
	r.wantWire(0, 1498)
	r.wantWire(1, 1200)
	if r.written != 1 {
		t.Errorf("%d writes, want only the channel's", r.written)
	}
}

func TestPCA9685RecoversWithoutItsOldThrottle(t *testing.T) {
	for name, upset := range map[string]func(*chipModel){
		"reset":  (*chipModel).powerOn,
		"asleep": func(m *chipModel) { m.store(0, 0x30) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 25e6)
			h := r.board()
			throttle, steering := r.pulse(h, 0), r.pulse(h, 1)
			r.must(throttle.Set(1900))
			r.must(steering.Set(1200))
			upset(r.chipModel)
			r.pass(pcaCheckEvery)

			r.wantError(steering.Set(1200), "power supply")
			r.must(steering.Set(1200))
			r.wantError(throttle.Set(1900), "power supply")
			r.wantWire(0, 0)
			r.must(throttle.Set(1500))
			r.wantWire(0, 1500)
			r.wantWire(1, 1200)
		})
	}
}

func TestPCA9685ErrorsNameBusAddressAndCure(t *testing.T) {
	r := newRig(t, 25e6)
	h := r.board()
	_, err := h.Pulse(Address{Kind: PCA9685, Bus: 1, Chip: 0x41})
	r.wantError(err, "address 0x41", "bus 1", "i2cdetect -y 1")

	pulse := r.pulse(h, 0)
	r.must(pulse.Set(1600))
	r.unplugged = true
	r.wantError(pulse.Set(1500), "pca9685:1:0x40:0", "SDA and SCL")
	r.unplugged = false
	r.must(pulse.Set(1500))
	r.wantWire(0, 1500)

	_, err = openI2CDevice(r.device + "0")
	r.wantError(err, "do_i2c", "carctl sim")
}

func TestPCA9685ChannelsAreLockedOneByOne(t *testing.T) {
	r := newRig(t, 25e6)
	r.pulse(r.board(), 0)
	second := r.board()
	_, err := second.Pulse(channel(0))
	r.wantError(err, "another program")
	r.pulse(second, 1)
}

func TestPCA9685IsSharedBetweenWorkers(t *testing.T) {
	r := newRig(t, 25e6)
	h := r.board()
	var workers sync.WaitGroup
	for n := range 2 {
		workers.Go(func() {
			pulse := r.pulse(h, n)
			for range 200 {
				r.must(pulse.Set(Micros(1200 + 600*n)))
			}
		})
	}
	workers.Wait()
	r.wantWire(0, 1200)
	r.wantWire(1, 1800)
}

func TestAStopNeverSetsUpAPCA9685(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*chipModel)
		want    float64
	}{
		"driving":  {func(m *chipModel) { m.leftRunning(121, 400) }, 1500},
		"at 60 Hz": {func(m *chipModel) { m.leftRunning(101, 500) }, 0},
		"asleep":   {func(*chipModel) {}, 0},
	} {
		r := newRig(t, 25e6)
		c.prepare(r.chipModel)
		r.pulse(r.board(), 0)
		mode, prescale := r.registers[0], r.registers[0xfe]
		missing := Address{Kind: PCA9685, Bus: 1, Chip: 0x60}
		r.wantError(Stop{WriteOff(missing), WritePulse(channel(0), 1500)}.apply(t.TempDir(), r.openBus), "0x60")
		r.wantWire(0, c.want)
		if r.written != 1 || r.registers[0] != mode || r.registers[0xfe] != prescale {
			t.Errorf("%s: the stop changed more than its channel", name)
		}
	}
}
