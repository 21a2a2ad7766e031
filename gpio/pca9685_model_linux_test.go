package gpio

import (
	"errors"
	"time"
)

// chipModel is a PCA9685 on a 100 kHz bus, written from the data sheet, with
// its own time axis. Channels take new values as a period begins; sleep stops
// the clock at once, even in mid-pulse.
type chipModel struct {
	clockHz   float64
	time      time.Duration
	registers [256]byte
	unplugged bool
	written   int // transfers that changed a register

	periodStart time.Duration
	high        [16]time.Duration   // in this period
	pulses      [16][]time.Duration // every one that has left the chip
	shortened   int
}

func newChipModel(clockHz float64) *chipModel {
	m := &chipModel{clockHz: clockHz}
	m.powerOn()
	return m
}

func (m *chipModel) powerOn() {
	m.registers = [256]byte{0x00: 0x11, 0x01: 0x04, 0xfe: 0x1e}
	for channel := range 16 {
		m.registers[9+4*channel] = 0x10
	}
	m.high = [16]time.Duration{}
}

func (m *chipModel) asleep() bool { return m.registers[0]&0x10 != 0 }

func (m *chipModel) counts(n int) time.Duration {
	return time.Duration(float64(n) * (float64(m.registers[0xfe]) + 1) / m.clockHz * 1e9)
}

func (m *chipModel) beginPeriod(at time.Duration) {
	m.periodStart = at
	for channel := range 16 {
		r := m.registers[6+4*channel:]
		switch {
		case r[3]&0x10 != 0:
			m.high[channel] = 0
		case r[1]&0x10 != 0:
			m.high[channel] = m.counts(4096)
		default:
			m.high[channel] = m.counts(int(r[3])<<8 + int(r[2]) - int(r[1])<<8 - int(r[0]))
		}
	}
}

func (m *chipModel) endPeriod(after time.Duration) {
	for channel, high := range m.high {
		if high > after {
			m.shortened++
		}
		if high > 0 {
			m.pulses[channel] = append(m.pulses[channel], min(high, after))
		}
	}
	m.high = [16]time.Duration{}
}

func (m *chipModel) pass(d time.Duration) {
	m.time += d
	for period := m.counts(4096); !m.asleep() && m.periodStart+period <= m.time; {
		m.endPeriod(period)
		m.beginPeriod(m.periodStart + period)
	}
}

func (m *chipModel) store(register, value byte) {
	wasAsleep := m.asleep()
	switch {
	case register == 0xfe && !wasAsleep: // blocked while the clock runs
	case register >= 0xfa && register <= 0xfd:
		for channel := range byte(16) {
			m.registers[6+4*channel+register-0xfa] = value
		}
	default:
		m.registers[register] = value
	}
	if wasAsleep && !m.asleep() {
		m.beginPeriod(m.time)
	} else if !wasAsleep && m.asleep() {
		m.endPeriod(m.time - m.periodStart)
	}
}

func (m *chipModel) Tx(address uint16, write, read []byte) error {
	m.pass(time.Duration(1+len(write)+2*len(read)) * 90 * time.Microsecond)
	if m.unplugged || address != 0x40 {
		return errors.New("remote I/O error")
	}
	register := write[0]
	for _, value := range write[1:] {
		m.store(register, value)
		if m.registers[0]&0x20 != 0 {
			register++
		}
	}
	if len(write) > 1 {
		m.written++
	}
	copy(read, m.registers[register:])
	return nil
}

// leftRunning puts the chip as another program would leave it, sending on channel 0.
func (m *chipModel) leftRunning(prescale byte, count int) {
	m.store(0xfe, prescale)
	m.store(8, byte(count))
	m.store(9, byte(count>>8))
	m.store(0, 0x21)
}

// wire lets two periods pass, and returns a channel's pulse in microseconds.
func (m *chipModel) wire(channel int) float64 {
	m.pass(2 * m.counts(4096))
	return float64(m.high[channel]) / 1000
}
