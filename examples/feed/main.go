// Feed is a live message feed. Browsers post to it with the official Vert.x
// client, and see each other's posts whichever node of the cluster they are on.
//
// From the top of the repository, after `npm ci` has fetched the client:
//
//	go run ./examples/feed --listen 127.0.0.1:8081
//	go run ./examples/feed --listen 127.0.0.1:8082 --join 127.0.0.1:8081
package main

import (
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/time/rate"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
)

var (
	submissions = bus.NewTopic[string]("feed.submit")
	posts       = bus.NewTopic[string]("feed.posts")
)

// editor publishes what is fit to print. Browsers cannot publish posts themselves.
func editor(c *runtime.Context) error {
	submissions.Subscribe(c, func(m bus.Message[string]) {
		text := strings.TrimSpace(m.Body)
		if text == "" || utf8.RuneCountInString(text) > 280 {
			m.Fail(400, "a post has 1 to 280 characters")
		} else if err := posts.Publish(c, text); err != nil {
			m.Fail(503, err.Error())
		} else {
			m.Reply("posted")
		}
	}, bus.LocalOnly()) // each node edits for its own browsers, and so works alone too
	return nil
}

//go:embed page
var embedded embed.FS

func page() http.Handler {
	files, _ := fs.Sub(embedded, "page")
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(files))
	mux.Handle("/sockjs.js", http.FileServer(http.Dir("node_modules/sockjs-client/dist")))
	mux.Handle("/vertx-eventbus.js", http.FileServer(http.Dir("node_modules/@vertx/eventbus-bridge-client.js")))
	return mux
}

func feed() launch.App {
	pace := rate.NewLimiter(10, 50)
	return launch.App{
		Verticles: []launch.Verticle{{Spec: runtime.Spec{Name: "editor"}, New: runtime.Use(runtime.Func(editor))}},
		Page:      page(),
		Bridge: bridge.Options{
			Inbound:  []bridge.Permit{{Address: submissions.Address()}},
			Outbound: []bridge.Permit{{Address: posts.Address()}},
			// This sees each message that the permits allow, before any verticle does.
			Authorize: func(bus.Origin, string) error {
				if !pace.Allow() {
					return errors.New("too many posts at once; wait a moment")
				}
				return nil
			},
		},
	}
}

func main() { launch.Main(feed()) }
