package replay

import (
	"context"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

func TestNoCodeThatMovesACarIsWithinReach(t *testing.T) {
	const module = "github.com/carctl/carctl/"
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	packages := strings.Fields(string(listed))
	if !slices.Contains(packages, module+"record") {
		t.Fatalf("go list gave %q", listed)
	}
	for _, name := range []string{"car", "safety", "motor", "servo", "gpio"} {
		if slices.Contains(packages, module+name) {
			t.Errorf("a replay depends on %s", name)
		}
	}
}

func TestAServedReplayTakesAndGivesNoCommands(t *testing.T) {
	commands := addresses(topic.DriveManual, topic.DrivePilot, topic.DriveOut, topic.DriveProbe, topic.CarArm, topic.CarMode, topic.CarCalibrate)
	r := recorded(t, record.Info{}, func(put func(record.Message)) {
		for at := time.Duration(0); at <= time.Second; at += topic.Period {
			for _, address := range commands {
				put(record.Message{Address: address, At: at, Body: topic.Command{Throttle: 1}})
			}
			put(record.Message{Address: topic.CarState.Address(), At: at, Body: steering(at.Seconds())})
		}
	})
	ctx, stop := context.WithCancel(t.Context())
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- Serve(ctx, r, ServeOptions{Listen: "127.0.0.1:0", Secret: "secret", Ready: func(n *node.Node) { ready <- n.Address() }})
		close(ready)
	}()
	defer func() { stop(); must(t, <-ended) }()
	host := <-ready

	client := bridgetest.Dial(t, "ws://"+host+"/eventbus/websocket?token=secret")
	for _, address := range commands {
		if answer := client.Request(address, "{}"); answer.Type != "err" {
			t.Errorf("%s answered %+v", address, answer)
		}
		client.Register(address)
	}
	client.Register(topic.CarState.Address())
	client.Ask(topic.ReplayControl.Address(), `{"playing": true, "speed": 16}`)
	for e := client.Next(); !strings.Contains(string(e.Body), `"steer":1,`); e = client.Next() {
		if slices.Contains(commands, e.Address) {
			t.Fatalf("a client was given %+v", e)
		}
	}

	response, err := http.Get("http://" + host + "/")
	must(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "<title>Replay") {
		t.Errorf("the page is %s", page)
	}
}
