package network

import (
	"bytes"
	"io"
	"sync"
)

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readAll is [io.ReadAll] with one allocation, of just the size read. It takes no peer's word for that size.
func readAll(from io.Reader) ([]byte, error) {
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(from)
	return bytes.Clone(buffer.Bytes()), err
}
