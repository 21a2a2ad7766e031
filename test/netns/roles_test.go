//go:build system && linux

package netns

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/discovery"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/topic"
)

// roleVariable makes the test binary a small program, as a user of the packages would write it.
const roleVariable = "CARCTL_TEST_ROLE"

func (m *machine) play(role string, args ...string) *process {
	self, err := os.Executable()
	must(m.t, err)
	return m.start([]string{roleVariable + "=" + role}, self, args...)
}

func playRole(role string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Println("started")
	switch role {
	case "announce":
		service := discovery.Service{Name: os.Args[1], Port: 8080, Text: map[string]string{"role": "car"}}
		if err := discovery.Announce(ctx, service); err != nil {
			panic(err)
		}
	case "usurp":
		fmt.Println("answered:", usurp(ctx))
	case "browse":
		for services := range discovery.Browse(ctx) {
			fmt.Printf("heard %d:", len(services))
			for _, s := range services {
				fmt.Printf(" %s %v %v;", s.Name, s.Text, s.Addresses)
			}
			fmt.Println()
		}
	}
}

// usurp joins the car, and asks its motor for full throttle without going through the gate.
func usurp(ctx context.Context) error {
	b := bus.New(bus.Options{})
	joined, err := node.Join(ctx, b, node.JoinOptions{Known: []node.Credential{{Secret: secret}}})
	if err != nil {
		return err
	}
	defer joined.Close()
	e, full := b.Endpoint(bus.EndpointOptions{}), topic.Output{Deadline: 1e9, Throttle: 1}
	if err := errors.Join(topic.DriveOut.Claim(e), topic.DriveOut.Publish(e, full), joined.Sync(ctx)); err != nil {
		panic(err) // a refusal here would say nothing about the car
	}
	_, err = bus.Call[struct{}](ctx, e, topic.DriveOut, full)
	return err
}
