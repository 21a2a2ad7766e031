package bridge

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// AppendFrame appends payload as the TCP bridge frames it: after its length, in four big-endian bytes.
func AppendFrame(to, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(to, uint32(len(payload))), payload...)
}

// FrameError is a frame that is too long. More often it is text that was never meant as a frame.
type FrameError struct {
	Length, Limit int64
	Start         []byte // the first few bytes, with those taken for the length
}

func (e *FrameError) Error() string {
	if e.Start[0] >= '\t' {
		return fmt.Sprintf("the text %q came in place of a frame", e.Start)
	}
	return fmt.Sprintf("a frame has %d bytes, and may have %d", e.Length, e.Limit)
}

// ReadFrame returns the payload of the next frame. After a [FrameError], that payload is still to be read.
func ReadFrame(r *bufio.Reader, limit int) ([]byte, error) {
	head, err := r.Peek(4)
	if err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(head))
	if length > int64(limit) {
		start, _ := r.Peek(min(r.Buffered(), 60))
		err = &FrameError{length, int64(limit), bytes.Clone(start)}
	}
	_, _ = r.Discard(4) // they are in the buffer
	// A length alone must not cost much memory.
	var payload []byte
	for have := 0; err == nil && have < int(length); have = len(payload) {
		more := min(int(length)-have, max(7*have, 256<<10))
		payload = slices.Grow(payload, more)[:have+more]
		_, err = io.ReadFull(r, payload[have:])
	}
	return payload, err
}
