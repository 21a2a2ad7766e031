package sensor

import (
	"encoding/binary"
	"math"
)

// Requests to an RPLidar, and the start of its answer to the last.
var (
	rpReset      = []byte{0xa5, 0x40}
	rpScan       = []byte{0xa5, 0x20}
	rpStop       = []byte{0xa5, 0x25}
	rpInfo       = []byte{0xa5, 0x50}
	rpInfoAnswer = []byte{0xa5, 0x5a, 0x14, 0x00, 0x00, 0x00, 0x04}
)

const (
	rpSampleSize = 5
	rpProof      = 12 // samples in a row that show where samples start
	rpMaxStep    = 15 // degrees from one sample to the next
)

// rpParser reads an RPLidar's standard scan. Samples have three check bits and
// no checksum, so it believes only a run of them whose angles move on.
type rpParser struct {
	pending []byte
	locked  bool
}

func (p *rpParser) feed(data []byte, emit func(point)) {
	p.pending = append(p.pending, data...)
	rest := p.pending
	for {
		needed := rpProof
		if p.locked {
			needed = 2 // a sample that lost a byte shows in the one after it
		}
		if len(rest) < needed*rpSampleSize {
			break
		}
		turned, sound := rpRun(rest, needed)
		if p.locked = sound && (p.locked || turned > 2); !p.locked {
			rest = rest[1:]
			continue
		}
		sample, _ := parseRPSample(rest)
		emit(sample)
		rest = rest[rpSampleSize:]
	}
	p.pending = append(p.pending[:0], rest...)
}

// rpRun reports whether data opens with n neighbouring samples, and how far they turn.
func rpRun(data []byte, n int) (degrees float64, sound bool) {
	previous, sound := parseRPSample(data)
	for i := 1; i < n && sound; i++ {
		next, valid := parseRPSample(data[i*rpSampleSize:])
		step := math.Remainder(next.degrees-previous.degrees, 360)
		previous, degrees, sound = next, degrees+step, valid && math.Abs(step) <= rpMaxStep
	}
	return degrees, sound
}

func parseRPSample(data []byte) (p point, valid bool) {
	start, notStart, check := data[0]&1, data[0]>>1&1, data[1]&1
	p = point{float64(binary.LittleEndian.Uint16(data[1:])>>1) / 64, float64(binary.LittleEndian.Uint16(data[3:])) / 4000}
	return p, start != notStart && check == 1 && p.degrees <= 360
}
