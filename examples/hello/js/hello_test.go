package hello

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/js"
)

func TestHello(t *testing.T) {
	rt := runtime.New(runtime.Options{})
	defer rt.Close()
	var printed strings.Builder
	spec := runtime.Spec{Name: "hello", OwnLoop: true, Config: map[string]any{"listen": 0}}
	if _, err := rt.Deploy(spec, js.New(js.Options{Path: "hello.js", Stdout: &printed})); err != nil {
		t.Fatal(err)
	}
	url := strings.TrimSpace(strings.TrimPrefix(printed.String(), "listening on "))
	for path, want := range map[string]string{"": "Hello, world!\n", "Ada": "Hello, Ada!\n"} {
		response, err := http.Get(url + path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(response.Body)
		response.Body.Close()
		if string(got) != want {
			t.Errorf("/%s gave %q and %v, want %q", path, got, err, want)
		}
	}
}
