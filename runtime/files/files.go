// Package files reads and writes files off a verticle's loop, and brings the
// results back onto it. One instance's operations run in the order in which it
// began them. For the rest of package os, use [runtime.Blocking].
package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/carctl/carctl/runtime"
)

const maxRead = 256 << 20

const permissions = 0o666 // before the umask, as with os.Create

func inOrder[T any](c *runtime.Context, work func() (T, error)) runtime.Future[T] {
	f, complete := runtime.NewPromise[T](c)
	runtime.RunBlocking(c, func(context.Context) (T, error) { return work() }, complete)
	return f
}

// Read gives the content of a file of up to 256 MiB.
func Read(c *runtime.Context, path string) runtime.Future[[]byte] {
	return inOrder(c, func() ([]byte, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		if info.Size() <= maxRead {
			data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
			if n, err := data.ReadFrom(io.LimitReader(file, maxRead+1)); n <= maxRead { // a device or a pipe has no size
				return data.Bytes(), err
			}
		}
		return nil, fmt.Errorf("files: %s is larger than %d MiB; read it in pieces with files.Open", path, maxRead>>20)
	})
}

// Write creates or replaces a file. The data must not be written again.
func Write(c *runtime.Context, path string, data []byte) runtime.Future[struct{}] {
	return write(c, path, os.O_TRUNC, data)
}

// Append adds to a file, and creates it if need be. The data must not be written again.
func Append(c *runtime.Context, path string, data []byte) runtime.Future[struct{}] {
	return write(c, path, os.O_APPEND, data)
}

func write(c *runtime.Context, path string, mode int, data []byte) runtime.Future[struct{}] {
	return inOrder(c, func() (struct{}, error) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, permissions)
		if err == nil {
			_, err = file.Write(data)
			err = errors.Join(err, file.Close())
		}
		return struct{}{}, err
	})
}
