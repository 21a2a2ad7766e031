//go:build unix

package service

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/internal/pi/wifi"
	"github.com/carctl/carctl/topic"
)

func (b *bench) wantEveryRequestRefused(reason string) {
	b.Helper()
	before := b.calls()
	for _, address := range []bus.Topic[topic.Empty]{topic.PiShutdown, topic.PiWifiList} {
		_, err := ask[topic.Empty](b, address, topic.Empty{})
		b.wantError(err, reason)
	}
	b.wantError(b.join(topic.Join{SSID: "Home"}), reason)
	if b.Advance(2 * wifiPatience); b.calls() != before {
		b.Errorf("ran %s", strings.TrimPrefix(b.calls(), before))
	}
}

func TestAnotherMachineIsLeftAlone(t *testing.T) {
	b := newBench(t, Options{}, true, nil)
	b.wantEveryRequestRefused("does not run the carctl service")
	if status := b.status(); status.Managed || status.Reason == "" || b.calls() != "" {
		t.Errorf("got %+v, after %s", status, b.calls())
	}
}

func TestAnArmedCarKeepsItsNetworkAndPower(t *testing.T) {
	b := flashed(t, "home")
	pitest.Must(t, b.arm())
	b.write("active", "")
	b.wantEveryRequestRefused("the car is armed")
	if b.state.Status != topic.Armed {
		t.Errorf("the car is %+v", b.state)
	}
	pitest.Must(t, topic.CarStop.Send(b.page, topic.Stop{}))
	if b.Advance(wifiPatience - wifiPoll); b.status().Hotspot {
		t.Error("NetworkManager had no time to reconnect")
	}
	if b.Advance(3 * wifiPoll); !b.status().Hotspot {
		t.Errorf("no hotspot: %+v", b.status())
	}
}

func TestTheHotspotOpensOnlyWithoutANetwork(t *testing.T) {
	b := flashed(t, "home")
	if b.Advance(2 * wifiPatience); b.status().Network != "Home" {
		t.Errorf("got %+v", b.status())
	}
	b = newBench(t, Options{Managed: true}, true, map[string]string{"saved/" + wifi.HotspotUUID: "carctl-buggy"})
	if status := b.status(); !status.Hotspot || status.Network != "carctl-buggy" {
		t.Errorf("a car that knows no network waits for one: %+v", status)
	}
	pitest.Must(t, b.arm())
}

func TestTheHotspotListsWhatWasInReachBeforeIt(t *testing.T) {
	b := flashed(t, "")
	b.Advance(wifiPatience + wifiPoll)
	got, err := ask[topic.Networks](b, topic.PiWifiList, topic.Empty{})
	want := []topic.Network{{SSID: "a:\nb", Signal: 70, Secured: true}, {SSID: "Home", Signal: 55, Secured: true, Known: true}, {SSID: "Cafe", Signal: 20}}
	if err != nil || !slices.Equal(got.Networks, want) || strings.Count(b.calls(), "wifi list") != 1 {
		t.Errorf("got %+v, %v, after\n%s", got, err, b.calls())
	}
}

func TestJoiningANetwork(t *testing.T) {
	const ssid = "-x \"$(touch y)\" `z`\né"
	b := flashed(t, wifi.HotspotUUID)
	b.wantError(b.join(topic.Join{SSID: ssid, Password: "short"}), "8 to 63")
	for _, password := range []string{"first password", "second password"} {
		pitest.Must(t, b.join(topic.Join{SSID: ssid, Password: password}))
		b.wantError(b.arm(), "joining a Wi-Fi network")
		b.wantError(b.join(topic.Join{SSID: "Home"}), "try again")
		b.Advance(time.Second)
	}
	saved, _ := os.ReadDir(filepath.Join(b.folder, "saved"))
	if status := b.status(); status.Network != ssid || status.Hotspot || status.Problem != "" || len(saved) != 3 || strings.Contains(b.calls(), "password") {
		t.Errorf("got %+v and %v, after\n%s", status, saved, b.calls())
	}
	pitest.Must(t, b.join(topic.Join{SSID: "Home"}))
	if b.Advance(time.Second); !strings.Contains(b.calls(), "connection up uuid home") {
		t.Error("the saved password was not used")
	}
	pitest.Must(t, b.arm())
}

func TestTheHotspotReturnsAfterAWrongPassword(t *testing.T) {
	b := flashed(t, wifi.HotspotUUID)
	b.write("refuse", "")
	pitest.Must(t, b.join(topic.Join{SSID: "Home", Password: "wrong password"}))
	b.Advance(time.Second)
	saved, _ := os.ReadDir(filepath.Join(b.folder, "saved"))
	if status := b.status(); !status.Hotspot || !strings.Contains(status.Problem, "check the password") || len(saved) != 2 || saved[1].Name() != "home" {
		t.Errorf("got %+v and %v", status, saved)
	}
	pitest.Must(t, b.arm())
}

func TestShuttingDown(t *testing.T) {
	b := flashed(t, "home")
	b.write("refuse", "")
	_, err := ask[topic.Empty](b, topic.PiShutdown, topic.Empty{})
	pitest.Must(t, err)
	if b.Advance(time.Second); !strings.Contains(b.status().Problem, "did not shut down") || b.state.Blocked != "" {
		t.Errorf("after a refusal: %+v, %+v", b.status(), b.state)
	}
	pitest.Must(t, os.Remove(filepath.Join(b.folder, "refuse")))
	_, err = ask[topic.Empty](b, topic.PiShutdown, topic.Empty{})
	pitest.Must(t, err)
	b.Advance(2 * holdLife)
	b.wantError(b.arm(), "shutting down")
	if strings.Count(b.calls(), "systemctl --no-ask-password poweroff") != 2 {
		t.Errorf("ran\n%s", b.calls())
	}
}

func TestTheWatchdogIsFedOnlyWhileTheGateSpeaks(t *testing.T) {
	socket := filepath.Join(shortFolder(t), "notify")
	systemd, err := net.ListenPacket("unixgram", socket)
	pitest.Must(t, err)
	defer systemd.Close()
	t.Setenv("NOTIFY_SOCKET", socket)
	b := newBench(t, Options{Watchdog: 3 * time.Second}, true, nil)
	b.Advance(time.Second)
	pitest.Must(t, b.gate.Undeploy())
	b.Advance(4 * time.Second)
	_, err = systemd.WriteTo([]byte("end"), systemd.LocalAddr())
	pitest.Must(t, err)
	var heard []string
	for buffer := make([]byte, 100); !slices.Contains(heard, "end"); {
		n, _, err := systemd.ReadFrom(buffer)
		pitest.Must(t, err)
		heard = append(heard, string(buffer[:n]))
	}
	if got := fmt.Sprint(heard); got != "[READY=1 WATCHDOG=1 WATCHDOG=1 end]" {
		t.Errorf("heard %s", got)
	}
}

func TestAnUpdateHoldsOnlyADisarmedCar(t *testing.T) {
	folder := shortFolder(t)
	b := newBench(t, Options{Managed: true, RuntimeFolder: folder}, false, map[string]string{"active": "home"})
	arm := func() error {
		_, err := bus.Call[topic.Seat](t.Context(), b.page, topic.CarArm, topic.Empty{})
		return err
	}
	var ended <-chan struct{}
	var release func()
	hold := func() (err error) {
		ended, release, err = Hold(folder)
		return err
	}
	eventually := func(try func() error) {
		t.Helper()
		for start := time.Now(); ; time.Sleep(topic.Period) {
			if err := try(); err == nil || time.Since(start) > 10*time.Second {
				pitest.Must(t, err)
				return
			}
		}
	}
	eventually(hold)
	b.wantError(arm(), "being updated")
	release()
	eventually(arm)
	b.wantError(hold(), "the car is armed")
	pitest.Must(t, topic.CarStop.Send(b.page, topic.Stop{}))
	eventually(hold)
	defer release()
	pitest.Must(t, b.Close())
	<-ended
}
