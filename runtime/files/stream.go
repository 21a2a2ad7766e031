package files

import (
	"io"
	"os"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/stream"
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

type reader struct{ handle handle }

// Open returns a source of a file's pieces, of up to 64 KiB, which closes the file
// after the last. If the file cannot be opened, the first read fails.
func Open(c *runtime.Context, path string) stream.Source[[]byte] {
	return &reader{handle{c: c, path: path, flags: os.O_RDONLY}}
}

func (r *reader) Read() runtime.Future[[]byte] {
	return use(&r.handle, func(file *os.File) ([]byte, error) {
		piece := make([]byte, pieceSize)
		n, err := file.Read(piece)
		return piece[:n], err
	})
}

func (r *reader) Close() { r.handle.closeLater(io.EOF) }

type writer struct{ handle handle }

// Create returns a sink that creates or replaces a file at its first Write or
// End, so that a pipe whose source is missing leaves the file as it was. What is
// written must not be written to again. End completes when the file is closed.
func Create(c *runtime.Context, path string) stream.Sink[[]byte] {
	return &writer{handle{c: c, path: path, flags: os.O_WRONLY | os.O_CREATE | os.O_TRUNC}}
}

func (w *writer) Write(data []byte) runtime.Future[struct{}] {
	return use(&w.handle, func(file *os.File) (struct{}, error) {
		_, err := file.Write(data)
		return struct{}{}, err
	})
}

func (w *writer) End() runtime.Future[struct{}] {
	return use(&w.handle, func(*os.File) (struct{}, error) { return struct{}{}, w.handle.close(os.ErrClosed) })
}

// Close closes the file, after the writes that have been begun.
func (w *writer) Close() { w.handle.closeLater(os.ErrClosed) }
