//go:build unix

package service

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/internal/pi/wifi"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/safety"
	"github.com/carctl/carctl/topic"
)

// fakeNmcli keeps each profile's SSID in saved/UUID, and the one that is up in "active".
// A profile does not come up while there is a file "refuse".
const fakeNmcli = `
printf '%s\n' "nmcli $*" >>calls
for last; do :; done
case "$*" in
*"device status") echo "ethernet:unavailable:"
	if [ -s active ]; then echo "wifi:connected:$(cat active)"; else echo "wifi:connecting (configuring):home"; fi ;;
*"connection show") for p in saved/*; do [ -f "$p" ] && echo "802-11-wireless:${p#saved/}"; done; echo loopback:lo ;;
*"connection show uuid "*) cat "saved/$last"; echo ;;
*"device wifi list") printf '613A0A62:40:WPA2\n486F6D65:55:WPA2\n613A0A62:70:WPA1 WPA2\n:90:WPA2\n43616665:20:\n' ;;
"connection add "*) printf %s "${10}" >"saved/$8" ;;
*"connection up uuid "*) : >active
	if [ -e refuse ] && [ "$last" != ` + wifi.HotspotUUID + ` ]; then echo "Error: Secrets were required" >&2; exit 4; fi
	echo "$last" >active ;;
"connection delete uuid "*) rm "saved/$last" ;;
*) exit 2 ;;
esac`

// bench is the real gate and these verticles, with a driver who keeps sending.
type bench struct {
	*testing.T
	*runtime.Runtime
	folder string
	page   *runtime.Context
	gate   *runtime.Deployment
	state  topic.State
}

func newBench(t *testing.T, o Options, lockstep bool, files map[string]string) *bench {
	b := &bench{T: t, folder: pitest.Fake(t, map[string]string{"nmcli": fakeNmcli, "systemctl": `echo "systemctl $*" >>calls; [ ! -e refuse ]`})}
	pitest.Must(t, os.Mkdir(filepath.Join(b.folder, "saved"), 0o755))
	for name, text := range files {
		b.write(name, text)
	}
	b.Runtime = runtime.New(runtime.Options{Lockstep: lockstep, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(func() { pitest.Must(t, b.Close()) })
	var err error
	b.gate, err = b.Deploy(runtime.Spec{Name: "gate"}, runtime.Use(&safety.Gate{}))
	pitest.Must(t, err)
	_, err = b.Deploy(runtime.Spec{Name: "page"}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		b.page = c
		topic.CarState.Subscribe(c, func(m bus.Message[topic.State]) {
			b.state = m.Body
			_ = topic.DriveManual.Send(c, topic.Command{Tick: m.Body.Tick})
		})
		return nil
	})))
	pitest.Must(t, err)
	if o.RuntimeFolder == "" {
		o.RuntimeFolder = shortFolder(t)
	}
	pitest.Must(t, Deploy(b.Runtime, o))
	if lockstep {
		b.Advance(time.Second)
	}
	return b
}

// shortFolder leaves room for a socket's name.
func shortFolder(t *testing.T) string {
	folder, err := os.MkdirTemp("", "pi")
	pitest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

// flashed is a car with a hotspot and one known network.
func flashed(t *testing.T, active string) *bench {
	return newBench(t, Options{Managed: true}, true, map[string]string{"saved/" + wifi.HotspotUUID: "carctl-buggy", "saved/home": "Home", "active": active})
}

func (b *bench) write(name, text string) {
	pitest.Must(b, os.WriteFile(filepath.Join(b.folder, name), []byte(text), 0o644))
}

func (b *bench) calls() string {
	text, _ := os.ReadFile(filepath.Join(b.folder, "calls"))
	return string(text)
}

func ask[R, T any](b *bench, to bus.Topic[T], body T) (answer R, err error) {
	b.Helper()
	answered := false
	b.page.Post(func() {
		bus.Request(b.page, to, body, func(m bus.Message[R], failure error) { answer, err, answered = m.Body, failure, true })
	})
	if b.Advance(topic.Period); !answered {
		b.Fatalf("%s did not answer", to.Address())
	}
	return answer, err
}

func (b *bench) arm() error {
	_, err := ask[topic.Seat](b, topic.CarArm, topic.Empty{})
	return err
}

func (b *bench) status() topic.Pi {
	status, err := ask[topic.Pi](b, topic.PiStatus, topic.Empty{})
	pitest.Must(b, err)
	return status
}

func (b *bench) join(j topic.Join) error {
	_, err := ask[topic.Empty](b, topic.PiWifiJoin, j)
	return err
}

func (b *bench) wantError(err error, want string) {
	b.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		b.Errorf("got %v, want %q", err, want)
	}
}
