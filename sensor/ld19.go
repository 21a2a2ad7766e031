package sensor

import "encoding/binary"

// An LD06 or LD19 packet is little-endian: 54 2C, speed, start angle, twelve
// times a distance and an intensity, end angle, timestamp, CRC.
const (
	ldHeader     = 0x54
	ldVersion    = 0x2c
	ldPacketSize = 47
	ldPoints     = 12
	ldFullTurn   = 36000 // angles are in hundredths of a degree
	ldMaxSpan    = 3000  // twelve points span about 9 degrees
)

var ldCRCTable = func() (table [256]byte) {
	for i := range table {
		crc := byte(i)
		for range 8 {
			crc = crc<<1 ^ crc>>7*0x4d
		}
		table[i] = crc
	}
	return table
}()

// LD19Checksum returns the CRC that ends a packet of an LD06 or LD19.
func LD19Checksum(data []byte) (crc byte) {
	for _, b := range data {
		crc = ldCRCTable[crc^b]
	}
	return crc
}

// ldParser reads the stream of an LD06 or LD19.
type ldParser struct{ pending []byte }

func (p *ldParser) feed(data []byte, emit func(point)) {
	p.pending = append(p.pending, data...)
	rest := p.pending
	for len(rest) >= ldPacketSize {
		if parseLDPacket(rest[:ldPacketSize], emit) {
			rest = rest[ldPacketSize:]
		} else {
			rest = rest[1:] // the header's bytes occur in data too, so no more may be skipped
		}
	}
	p.pending = append(p.pending[:0], rest...)
}

func parseLDPacket(packet []byte, emit func(point)) bool {
	if packet[0] != ldHeader || packet[1] != ldVersion || LD19Checksum(packet[:ldPacketSize-1]) != packet[ldPacketSize-1] {
		return false
	}
	word := func(at int) int { return int(binary.LittleEndian.Uint16(packet[at:])) }
	start, end := word(4), word(42)
	span := (end - start + ldFullTurn) % ldFullTurn
	if start > ldFullTurn || end > ldFullTurn || span > ldMaxSpan {
		return false
	}
	for i := range ldPoints {
		emit(point{(float64(start) + float64(span*i)/(ldPoints-1)) / 100, float64(word(6+3*i)) / 1000})
	}
	return true
}
