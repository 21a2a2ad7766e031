//go:build system && linux

package netns

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/carctl/carctl/discovery"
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
