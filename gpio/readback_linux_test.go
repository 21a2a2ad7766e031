package gpio

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func (r rig) reader() *Reader {
	reader := NewReader(r.TempDir())
	reader.openBus, reader.busFile = r.openBus, func(int) string { return r.device }
	r.Cleanup(func() { r.must(reader.Close()) })
	return reader
}

func TestAPCA9685IsReadBackAsItIsOnTheWire(t *testing.T) {
	r := newRig(t, 25e6)
	writes := []Write{
		WritePulse(channel(3), 1500), WritePulse(channel(3), 1510), WriteOff(channel(3)),
		WritePulse(channel(15), 2500), WriteDuty(channel(4), 0.1), WriteDuty(channel(4), 1), WriteDuty(channel(4), 0),
	}
	outputs, err := OpenOutputs(r.board(), writes)
	r.must(err)
	reader := r.reader()
	for _, w := range writes {
		r.must(outputs.Write(w))
		written := r.written
		signal, err := reader.Read(w.Address)
		r.must(err)
		if wire := time.Duration(r.wire(w.Address.Channel) * 1000); (signal.High-wire).Abs() > 2 || r.written != written {
			t.Errorf("%+v: read %+v with %d writes, and the wire has %v", w, signal, r.written-written, wire)
		}
		for _, other := range writes {
			if signal.Is(other) != (other.Value == w.Value) {
				t.Errorf("after %+v, Is(%+v) is %v", w, other, signal.Is(other))
			}
		}
	}
}

func TestAPCA9685ThatIsNotOursIsNotReadAsNeutral(t *testing.T) {
	r := newRig(t, 25e6)
	reader := r.reader()
	const neutralAt50Hz, prescaleFor60Hz = 307, 101
	r.leftRunning(prescaleFor60Hz, neutralAt50Hz)
	for name, mode1 := range map[string]byte{"running": 0x21, "without auto-increment": 0x01, "asleep": 0x31} {
		r.store(0, mode1)
		signal, err := reader.Read(channel(0))
		r.must(err)
		if wire := time.Duration(r.wire(0) * 1000); (signal.High-wire).Abs() > 2 || signal.Is(WritePulse(channel(0), 1500)) {
			t.Errorf("%s: read %+v, and the wire has %v", name, signal, wire)
		}
	}
}

func TestCheckSeesAHeldChannelAndHoldsNone(t *testing.T) {
	r := newRig(t, 25e6)
	reader := r.reader()
	r.must(reader.Check(channel(1)))
	r.pulse(r.board(), 1)
	if err := reader.Check(channel(1)); !errors.Is(err, ErrBusy) {
		t.Errorf("a held channel: %v", err)
	}
	r.must(reader.Check(channel(2)))
	r.unplugged = true
	if err := reader.Check(channel(2)); err == nil || !strings.Contains(err.Error(), "SDA") {
		t.Errorf("an unplugged chip: %v", err)
	}
}
