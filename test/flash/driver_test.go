//go:build system

package flash_test

import (
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/topic"
)

// driverVariable holds the secret, and turns this program into a driver.
const driverVariable = "CARCTL_TEST_DRIVER"

// drive arms the car and holds the throttle, until it loses the car or is killed.
func drive(secret string) {
	conn, _, err := websocket.DefaultDialer.Dial("ws://127.0.0.1:8080/eventbus/websocket?token="+secret, nil)
	send := func(kind, address string, body any) {
		err = conn.WriteJSON(map[string]any{"type": kind, "address": address, "body": body})
	}
	if err == nil {
		send("register", "car.state", nil)
	}
	for last := topic.Disarmed; err == nil; {
		var message struct{ Body topic.State }
		if err = conn.ReadJSON(&message); message.Body.Status == "" {
			continue
		}
		command := topic.Command{Tick: message.Body.Tick}
		if last == topic.Armed && message.Body.Status == topic.Armed {
			command.Throttle = 1
		}
		send("send", "drive.manual", command)
		if last = message.Body.Status; last == topic.Disarmed {
			send("send", "car.arm", topic.Empty{})
		}
	}
	log.Fatal(err)
}

const throttlePin, neutral = 13, 1500

// startDriving returns once the motor runs.
func (p *pi) startDriving() (stop func()) {
	self, err := os.Executable()
	pitest.Must(p, err)
	driver := exec.Command("nsenter", "--net", "--target", p.init, self)
	driver.Env = append(os.Environ(), driverVariable+"="+strings.TrimSpace(p.sh("cat /var/lib/carctl/secret")))
	pitest.Must(p, driver.Start())
	stop = func() {
		_ = driver.Process.Kill() // it may have ended
		_ = driver.Wait()
	}
	p.Cleanup(stop)
	p.await("the motor to run", func() bool { return p.pwm.Pulse(throttlePin) > neutral })
	return stop
}

func (p *pi) awaitNeutral() {
	p.Helper()
	p.await("neutral", func() bool { return p.pwm.Pulse(throttlePin) == neutral })
}
