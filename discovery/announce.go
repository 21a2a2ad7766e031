package discovery

import (
	"context"
	"crypto/rand"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"
)

const linkCheckInterval = 500 * time.Millisecond

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// Announce makes the service known on every network of this machine until ctx ends, then
// withdraws it and returns nil. It follows networks as they come, go and change address, so
// the only error, which comes at once, is for a service that mDNS cannot carry.
func Announce(ctx context.Context, service Service) error {
	fields, err := service.fields()
	if err != nil {
		return err
	}
	a := announcer{instance: newInstance(service.Name), port: service.Port, fields: fields}
	ticker := time.NewTicker(linkCheckInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		a.follow(currentLinks())
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	for _, r := range a.responders {
		r.close()
		r.sayGoodbye()
	}
	return nil
}

// newInstance adds a random part to the name, because the library does not probe for conflicts.
func newInstance(name string) string {
	label := notInLabel.ReplaceAllString(strings.ToLower(name), "-")
	label = label[:min(len(label), 40)] + "-" + strings.ToLower(rand.Text()[:8])
	return strings.TrimLeft(label, "-")
}

// announcer keeps one responder on each link.
type announcer struct {
	instance   string
	port       int
	fields     []string
	links      []link
	responders map[int]*responder // by interface index
}

func (a *announcer) follow(links []link) {
	changed := !slices.EqualFunc(links, a.links, link.equal)
	if changed { // every responder tells every address, so all are out of date
		for _, r := range a.responders {
			r.close()
		}
		a.links, a.responders = links, map[int]*responder{}
	}
	for _, l := range links {
		if a.responders[l.Index] != nil {
			continue
		}
		fields := append(slices.Clip(a.fields), addressesField(addressesOf(links...)))
		r, err := startResponder(l, newZone(a.instance, a.port, addressesOf(l), fields))
		if err == nil {
			a.responders[l.Index] = r
		} else if changed { // later attempts stay out of the log
			slog.Warn("cannot announce by mDNS; others must join by address", "interface", l.Name, "error", err)
		}
	}
}
