package cluster_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/bus/cluster"
)

var output = bus.NewTopic[int]("test.output", bus.Exclusive())

func tryJoin(t *testing.T, o cluster.Options, address, secret string) error {
	c, err := cluster.Join(within(t), newBus(t), o, cluster.At(address, secret))
	if err == nil {
		c.Close()
	}
	return err
}

func failsWith(t *testing.T, err, want error, words ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func TestAWrongSecretIsRefused(t *testing.T) {
	t.Parallel()
	o := options("hub")
	o.Secrets = []string{"", secret, "a second secret"}
	hub := host(t, o)
	for _, wrong := range []string{"", "guess", secret + " ", strings.ToUpper(secret)} {
		failsWith(t, tryJoin(t, options("guest"), hub.address, wrong), cluster.ErrSecret, "wrong secret", hub.address)
	}
	equal(t, len(hub.Members()), 0)
	must(t, tryJoin(t, options("guest"), hub.address, "a second secret"))
}

func TestVersionsMustShareASeries(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		hub, guest string
		suit       bool
	}{
		{"v1.2.3", "v1.9.0", true},
		{"v0.3.0", "v0.3.7", true},
		{"v1.2.3", "(devel)", true},
		{"v1.2.3", "v0.0.0-20260101000000-abcdef", true},
		{"v1.2.3", "v2.0.0", false},
		{"v1.0.0", "v10.0.0", false},
		{"v0.3.0", "0.4.0", false},
	} {
		mine, theirs := options("guest"), options("buggy")
		mine.Version, theirs.Version = c.guest, c.hub
		if err := tryJoin(t, mine, host(t, theirs).address, secret); c.suit {
			must(t, err)
		} else {
			failsWith(t, err, cluster.ErrVersion, "buggy runs "+c.hub, "this node runs "+c.guest)
		}
	}
}

func TestAServerThatIsNoHubIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	failsWith(t, tryJoin(t, options("guest"), server.Listener.Addr().String(), secret), cluster.ErrNoHub, "--cluster")
}

func TestNothingCanBeReadOnTheWire(t *testing.T) {
	t.Parallel()
	hub, guest, link := relayed(t)
	failsWith(t, tryJoin(t, options("stranger"), link.address, "the wrong secret"), cluster.ErrSecret)
	topic := bus.At[string]("a private address")
	got := collect(hub.endpoint(), topic)
	hub.sync(t)
	must(t, topic.Send(guest.endpoint(), "a private body"))
	next(t, got)

	traffic := link.traffic()
	if !bytes.Contains(traffic, []byte("Upgrade: carctl-cluster")) {
		t.Fatal("the relay saw no link")
	}
	for _, text := range []string{secret, "the wrong secret", "a private address", "a private body", "guest"} {
		for _, form := range []string{text, hex.EncodeToString([]byte(text)), base64.RawStdEncoding.EncodeToString([]byte(text))} {
			if bytes.Contains(traffic, []byte(form)) {
				t.Errorf("%q crossed the wire as %q", text, form)
			}
		}
	}
}

func TestOnlyTheHubIsHeardOnAnExclusiveTopic(t *testing.T) {
	t.Parallel()
	for _, claimed := range []bool{false, true} {
		all := nodes(t, 3)
		hub, rogue, watcher := all[0].endpoint(), all[1].endpoint(), all[2].endpoint()
		motor, watched := collect(hub, output), collect(watcher, output)
		if claimed {
			must(t, output.Claim(hub))
		}
		must(t, output.Claim(rogue)) // which holds on its own node only
		stage{nodes: all}.sync(t)

		must(t, errors.Join(output.Publish(rogue, 1), output.Send(rogue, 2)))
		_, err := bus.Call[int](within(t), rogue, bus.At[any]("test.output"), 3)
		failsWith(t, err, bus.ErrExclusive)
		all[1].sync(t)
		equal(t, len(drain(t, hub, motor))+len(drain(t, watcher, watched)), 0)
		equal(t, all[0].bus.Dropped()+all[2].bus.Dropped(), uint64(4))

		must(t, output.Claim(hub))
		must(t, output.Publish(hub, 4))
		equal(t, next(t, watched).Body, 4)
	}
}

func TestNamesakesGetASuffix(t *testing.T) {
	t.Parallel()
	hub := host(t, options("pi"))
	equal(t, join(t, hub.address, options("pi")).Self(), "pi-2")
	equal(t, join(t, hub.address, options("pi")).Self(), "pi-3")
}
