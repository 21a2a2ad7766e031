package replay

import (
	"context"
	"errors"
	"net/http"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
	"github.com/carctl/carctl/ui"
	"github.com/carctl/carctl/ui/video"
)

// pagePath is the replay's own page, which has no controls for driving.
const pagePath = "/features/replay/index.html"

// ServeOptions say where a replay is served.
type ServeOptions struct {
	Listen, Secret string
	// Ready is called once the page can be opened.
	Ready func(*node.Node)
}

// Serve plays a recording in a page until ctx ends. It makes its own bus, so nothing else can be on it.
func Serve(ctx context.Context, r *Recording, o ServeOptions) (err error) {
	p, err := newPlayer(ctx, r)
	if err != nil {
		return err
	}
	rt := runtime.New(runtime.Options{})
	defer func() { err = errors.Join(err, rt.Close()) }()
	stream := new(video.Stream)
	ping := func(c *runtime.Context) error {
		topic.Ping.Subscribe(c, func(m bus.Message[topic.Empty]) { m.Reply(topic.Empty{}) })
		return stream.Start(c)
	}
	if _, err := rt.Deploy(runtime.Spec{Name: "page"}, runtime.Use(runtime.Func(ping))); err != nil {
		return err
	}
	if _, err := rt.Deploy(runtime.Spec{Name: "player", Worker: true}, runtime.Use(p)); err != nil {
		return err
	}
	n, err := node.Start(rt.Bus(), node.Options{
		Name: "replay", Listen: o.Listen, Secret: o.Secret, Page: page(), Routes: map[string]http.Handler{video.Route: stream},
		Bridge: bridge.Options{
			Inbound:        permits(addresses(topic.ReplayControl, topic.Ping, topic.CarInfo, topic.SimTrack, topic.MapList, topic.MapView)),
			Outbound:       permits(append(addresses(topic.ReplayStatus, topic.SensorStatus, topic.MapStatus), shown...)),
			MaxConnections: 64, MaxMessageBytes: 64 << 10,
		},
	})
	if err != nil {
		return err
	}
	defer n.Close()
	o.Ready(n)
	select {
	case <-ctx.Done():
		return nil
	case err := <-n.Failed():
		return err
	}
}

func permits(addresses []string) []bridge.Permit {
	all := make([]bridge.Permit, len(addresses))
	for i, address := range addresses {
		all[i].Address = address
	}
	return all
}

func page() http.Handler {
	files := ui.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" || r.URL.Path == "/index.html" {
			r = r.Clone(r.Context())
			r.URL.Path = pagePath
		}
		files.ServeHTTP(w, r)
	})
}
