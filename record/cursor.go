package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/foxglove/mcap/go/mcap"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// maxChunkBytes is the largest chunk, or other record, that a [Reader] takes.
const maxChunkBytes = 64 << 20

// prefixBytes is a record's opcode and length.
const prefixBytes = 9

var errTooLarge = fmt.Errorf("it has a record of more than %d MB; rewrite it with smaller chunks", maxChunkBytes>>20)

// cursor walks a file's records, and those inside its chunks. Unlike the
// library's lexer it gives what is whole of a torn chunk, and skips a damaged one.
type cursor struct {
	source io.ReaderAt
	size   int64
	offset int64 // of the next record outside a chunk
	from   int64 // of the last record outside a chunk, or of the chunk being read

	inner []byte // what is left of the chunk being read
	// unchecked says that the chunk is torn, so that its records may be rubbish.
	unchecked bool
	damaged   int // chunks skipped

	record   []byte
	unpacked bytes.Buffer
	zstd     *zstd.Decoder
}

func (c *cursor) seek(offset int64) { c.offset, c.inner = offset, nil }

func (c *cursor) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
}

func split(prefix []byte) (mcap.OpCode, uint64) {
	return mcap.OpCode(prefix[0]), binary.LittleEndian.Uint64(prefix[1:])
}

// next returns a record, whose bytes last until the next call, or [io.EOF] where the records end.
func (c *cursor) next() (mcap.OpCode, []byte, error) {
	for {
		if len(c.inner) >= prefixBytes {
			op, length := split(c.inner)
			if rest := c.inner[prefixBytes:]; op != mcap.OpReserved && length <= uint64(len(rest)) {
				c.inner = rest[length:]
				return op, rest[:length], nil
			}
		}
		c.inner, c.unchecked = nil, false
		op, length, err := c.prefixAt(c.offset)
		if err != nil {
			return 0, nil, err
		}
		start := c.offset + prefixBytes
		present := min(length, uint64(c.size-start))
		if present < length && (op != mcap.OpChunk || length > maxChunkBytes) {
			return 0, nil, io.EOF
		}
		c.from, c.offset = c.offset, start+int64(present)
		if op == mcap.OpMessageIndex || op == mcap.OpAttachment || op > mcap.OpDataEnd {
			continue
		}
		if length > maxChunkBytes {
			return 0, nil, errTooLarge
		}
		if uint64(cap(c.record)) < present {
			c.record = make([]byte, present, present+present/4)
		}
		c.record = c.record[:present]
		if n, err := c.source.ReadAt(c.record, start); n < len(c.record) {
			return 0, nil, err
		}
		if op != mcap.OpChunk {
			return op, c.record, nil
		}
		if err := c.enter(c.record); err != nil {
			return 0, nil, err
		}
	}
}

func (c *cursor) prefixAt(offset int64) (mcap.OpCode, uint64, error) {
	var prefix [prefixBytes]byte
	if offset < 0 || offset > c.size-prefixBytes {
		return 0, 0, io.EOF
	}
	if n, err := c.source.ReadAt(prefix[:], offset); n < prefixBytes {
		return 0, 0, err
	}
	op, length := split(prefix[:])
	if op == mcap.OpReserved {
		return 0, 0, io.EOF
	}
	return op, length, nil
}

// followed reports whether a whole record comes next. If none does, the last was written as the power went.
func (c *cursor) followed() bool {
	op, length, err := c.prefixAt(c.offset)
	return err == nil && op <= mcap.OpDataEnd && length > 0 && length <= uint64(c.size-c.offset-prefixBytes)
}

func (c *cursor) enter(chunk []byte) error {
	// Two times, the unpacked size, its CRC, the name of the compression, and the packed size.
	const sizeAt, crcAt, nameAt, fixedBytes = 16, 24, 32, 40
	if len(chunk) < fixedBytes {
		return nil
	}
	size, crc := binary.LittleEndian.Uint64(chunk[sizeAt:]), binary.LittleEndian.Uint32(chunk[crcAt:])
	nameBytes := uint64(binary.LittleEndian.Uint32(chunk[nameAt-4:]))
	var records []byte
	var err error
	if nameBytes <= uint64(len(chunk)-fixedBytes) {
		records, err = c.unpack(string(chunk[nameAt:nameAt+nameBytes]), chunk[fixedBytes+nameBytes:], size)
	}
	switch sound := records != nil && uint64(len(records)) == size && (crc == 0 || crc == crc32.ChecksumIEEE(records)); {
	case !c.followed():
		c.inner, c.unchecked = records, true
	case err != nil:
		return err
	case sound:
		c.inner = records
	default:
		c.damaged++
	}
	return nil
}

// unpack returns as much as it can. It fails only for a chunk that no care would open.
func (c *cursor) unpack(compression string, packed []byte, size uint64) ([]byte, error) {
	var from io.Reader
	switch mcap.CompressionFormat(compression) {
	case mcap.CompressionNone:
		return packed[:min(size, uint64(len(packed)))], nil
	case mcap.CompressionLZ4:
		from = lz4.NewReader(bytes.NewReader(packed))
	case mcap.CompressionZSTD:
		var err error
		if c.zstd == nil {
			c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxChunkBytes))
		}
		if err != nil {
			return nil, err
		}
		if err := c.zstd.Reset(bytes.NewReader(packed)); err != nil {
			return nil, err
		}
		from = c.zstd
	default:
		return nil, fmt.Errorf("it is compressed with %.20q; rewrite it with zstd, lz4 or no compression", compression)
	}
	if size > maxChunkBytes {
		return nil, errTooLarge
	}
	c.unpacked.Reset()
	_, _ = io.CopyN(&c.unpacked, from, int64(size)) // the caller sees what is missing
	return c.unpacked.Bytes(), nil
}

var errMalformed = errors.New("a record is malformed")

// parse guards the library's parsers, which take a length above 2 GB for a negative one on a 32-bit machine.
func parse[T any](parser func([]byte) (*T, error), record []byte) (parsed *T, err error) {
	defer func() {
		if recover() != nil {
			parsed, err = nil, errMalformed
		}
	}()
	return parser(record)
}
