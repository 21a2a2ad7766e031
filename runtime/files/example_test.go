package files_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/files"
)

func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	rt := runtime.New(runtime.Options{})
	defer rt.Close()

	_, err = rt.Deploy(runtime.Spec{}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		path, started := filepath.Join(folder, "note.txt"), c.Hold()
		files.Write(c, path, []byte("first, "))
		files.Append(c, path, []byte("second"))
		files.Read(c, path).OnDone(func(text []byte, err error) {
			fmt.Println(string(text))
			started(err)
		})
		return nil
	})))
	if err != nil {
		panic(err)
	}
	// Output: first, second
}
