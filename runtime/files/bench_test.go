package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/files"
	"github.com/carctl/carctl/runtime/stream"
)

// BenchmarkCopy copies a file with package os, whole from a verticle, and through a pipe.
func BenchmarkCopy(b *testing.B) {
	for _, size := range []int{100, 10_000, 1_000_000} {
		from, to := filepath.Join(b.TempDir(), "from"), filepath.Join(b.TempDir(), "to")
		if err := os.WriteFile(from, make([]byte, size), 0o600); err != nil {
			b.Fatal(err)
		}
		measure := func(name string, copyFile func(*runtime.Context) runtime.Future[struct{}]) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(size))
				run(b, func(c *runtime.Context) runtime.Future[struct{}] {
					rounds := stream.Parallel(c, stream.Of(c, make([]struct{}, b.N)...), 1, func(struct{}) runtime.Future[struct{}] {
						_ = os.Remove(to) // a file system may flush a file that is replaced
						return copyFile(c)
					})
					return stream.Each(c, rounds, func(struct{}) error { return nil })
				})
			})
		}
		measure("bare", func(c *runtime.Context) runtime.Future[struct{}] {
			data, err := os.ReadFile(from)
			if err == nil {
				err = os.WriteFile(to, data, 0o600)
			}
			return runtime.Completed(c, struct{}{}, err)
		})
		measure("whole", func(c *runtime.Context) runtime.Future[struct{}] {
			return runtime.Then(files.Read(c, from), func(data []byte) runtime.Future[struct{}] { return files.Write(c, to, data) })
		})
		measure("pipe", func(c *runtime.Context) runtime.Future[struct{}] {
			return stream.Pipe(c, files.Open(c, from), files.Create(c, to))
		})
	}
}
