package files

import (
	"io"
	"os"

	"github.com/carctl/carctl/runtime"
)

const pieceSize = 64 << 10

// handle is a file that is opened at its first use, and closed at its first error.
// Only the instance's ordered blocking functions touch it.
type handle struct {
	c        *runtime.Context
	path     string
	flags    int
	file     *os.File
	withdraw func()
	err      error
}

func use[T any](h *handle, work func(*os.File) (T, error)) runtime.Future[T] {
	return inOrder(h.c, func() (result T, err error) {
		if h.open(); h.err != nil {
			return result, h.err
		}
		if result, err = work(h.file); err != nil {
			_ = h.close(err) // the first error says more
		}
		return result, err
	})
}

func (h *handle) open() {
	if h.file != nil || h.err != nil {
		return
	}
	if h.file, h.err = os.OpenFile(h.path, h.flags, permissions); h.err == nil {
		file := h.file
		h.withdraw = h.c.Defer(func() { file.Close() })
	}
}

// close makes later operations fail with why.
func (h *handle) close(why error) (err error) {
	if h.err != nil {
		return nil
	}
	if h.err = why; h.file != nil {
		h.withdraw()
		err = h.file.Close()
	}
	return err
}

func (h *handle) closeLater(why error) {
	inOrder(h.c, func() (struct{}, error) { return struct{}{}, h.close(why) })
}

// Reader is a file as a source of package stream.
type Reader struct{ handle handle }

// Open returns a reader of a file. If the file cannot be opened, the first read fails.
func Open(c *runtime.Context, path string) *Reader {
	return &Reader{handle{c: c, path: path, flags: os.O_RDONLY}}
}

// Read gives the next piece, of up to 64 KiB. After the last it closes the file, and fails with [io.EOF].
func (r *Reader) Read() runtime.Future[[]byte] {
	return use(&r.handle, func(file *os.File) ([]byte, error) {
		piece := make([]byte, pieceSize)
		n, err := file.Read(piece)
		return piece[:n], err
	})
}

// Close gives up the rest of the file.
func (r *Reader) Close() { r.handle.closeLater(io.EOF) }

// Writer is a file as a sink of package stream.
type Writer struct{ handle handle }

// Create returns a writer that creates or replaces a file at its first Write or
// End, so that a pipe whose source is missing leaves the file as it was.
func Create(c *runtime.Context, path string) *Writer {
	return &Writer{handle{c: c, path: path, flags: os.O_WRONLY | os.O_CREATE | os.O_TRUNC}}
}

// Write adds data, which must not be written again.
func (w *Writer) Write(data []byte) runtime.Future[struct{}] {
	return use(&w.handle, func(file *os.File) (struct{}, error) {
		_, err := file.Write(data)
		return struct{}{}, err
	})
}

// End closes the file, and completes when all has been written.
func (w *Writer) End() runtime.Future[struct{}] {
	return use(&w.handle, func(*os.File) (struct{}, error) { return struct{}{}, w.handle.close(os.ErrClosed) })
}

// Close closes the file, after the writes that have been begun.
func (w *Writer) Close() { w.handle.closeLater(os.ErrClosed) }
