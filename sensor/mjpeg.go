package sensor

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
	"sync"
)

// maxPictureBytes is the largest picture that is passed on.
const maxPictureBytes = 4 << 20

// JPEG markers, each of which follows 0xff.
const (
	markerHuffman = 0xc4
	markerRestart = 0xd0 // and the seven after it
	markerStart   = 0xd8
	markerEnd     = 0xd9
	markerScan    = 0xda
)

// mjpegParser cuts a stream into JPEG pictures. It follows their segments, since
// a thumbnail inside a picture has a start and an end of its own.
type mjpegParser struct {
	pending []byte // from the start of the picture under way
	at      int    // how much of it has been understood; 0 between pictures
	scanAt  int    // where its scan's header is; 0 before that
	huffman bool   // whether it has Huffman tables
}

func (p *mjpegParser) feed(data []byte, emit func(picture []byte)) {
	p.pending = append(p.pending, data...)
	for p.step(emit) {
	}
}

// step takes in one marker, or reports false if that needs more bytes.
func (p *mjpegParser) step(emit func([]byte)) bool {
	switch {
	case p.at == 0:
		return p.findStart()
	case p.at > maxPictureBytes:
		p.skip(min(p.at, len(p.pending)))
		return true
	case p.at+2 > len(p.pending):
		return false
	}
	rest := p.pending[p.at:]
	inScan := p.scanAt > 0
	switch marker := rest[1]; {
	case rest[0] != 0xff && inScan:
		if next := bytes.IndexByte(rest, 0xff); next >= 0 {
			p.at += next
		} else {
			p.at += len(rest)
		}
	case rest[0] != 0xff, marker == markerStart:
		p.skip(p.at) // the picture was cut short
	case marker == 0xff:
		p.at++
	case marker == 0, marker&^7 == markerRestart:
		p.at += 2
	case marker == markerEnd:
		if inScan {
			emit(p.picture())
		}
		p.skip(p.at + 2)
	case inScan: // cameras send one scan, so this is damage, and its length means nothing
		p.skip(p.at)
	case len(rest) < 4:
		return false
	default:
		if p.huffman = p.huffman || marker == markerHuffman; marker == markerScan {
			p.scanAt = p.at
		}
		p.at += 2 + int(binary.BigEndian.Uint16(rest[2:]))
	}
	return true
}

func (p *mjpegParser) findStart() bool {
	start := bytes.Index(p.pending, []byte{0xff, markerStart})
	if start < 0 {
		p.skip(max(len(p.pending)-1, 0))
		return false
	}
	p.skip(start)
	p.at = 2
	return true
}

func (p *mjpegParser) skip(n int) { *p = mjpegParser{pending: p.pending[n:]} }

// picture adds the standard Huffman tables where a USB camera left them out,
// because Go and Safari cannot decode without them.
func (p *mjpegParser) picture() []byte {
	var tables []byte
	if !p.huffman {
		tables = standardHuffman()
	}
	return slices.Concat(p.pending[:p.scanAt], tables, p.pending[p.scanAt:p.at+2])
}

// standardHuffman returns the segment with the JPEG standard's tables, which are the ones that Go writes.
var standardHuffman = sync.OnceValue(func() []byte {
	var sample bytes.Buffer
	_ = jpeg.Encode(&sample, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes every write
	segment := sample.Bytes()[bytes.Index(sample.Bytes(), []byte{0xff, markerHuffman}):]
	return segment[:2+binary.BigEndian.Uint16(segment[2:])]
})
