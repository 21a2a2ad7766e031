package car

import (
	"slices"
	"strings"

	"github.com/carctl/carctl/autonomy"
	mapmaking "github.com/carctl/carctl/autonomy/mapping"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
)

// OffloadConfig is the [offload] table of car.toml.
type OffloadConfig struct {
	// Hold names the movable verticles that stay on the car.
	Hold []string `toml:"hold,omitempty"`
}

// held also takes a pilot by its own name.
func (o OffloadConfig) held() (verticles []string) {
	for _, name := range o.Hold {
		name = strings.ToLower(strings.TrimSpace(name))
		if d, err := autonomy.Lookup(name); err == nil {
			name = d.VerticleName()
		}
		verticles = append(verticles, name)
	}
	return verticles
}

func (c Config) validateOffload() error {
	movable := []string{mapmaking.Name}
	for _, d := range autonomy.Registered() {
		if d.Movable {
			movable = append(movable, d.VerticleName())
		}
	}
	for i, name := range c.Offload.held() {
		if !slices.Contains(movable, name) {
			return gpio.BadKey("offload.hold", "has %q, which is nothing that can move; choose from %s", c.Offload.Hold[i], strings.Join(movable, ", "))
		}
	}
	return nil
}

// Lendable lists what a laptop can run for a car: mapping, the registered pilots,
// and more pilots, which take the place of those of the same name.
func Lendable(more ...autonomy.Definition) []placement.Kind {
	kinds := []placement.Kind{mapmaking.Lend()}
	for _, d := range autonomy.Registered() {
		if !slices.ContainsFunc(more, func(other autonomy.Definition) bool { return other.Name == d.Name }) {
			kinds = append(kinds, autonomy.Lend(d))
		}
	}
	for _, d := range more {
		kinds = append(kinds, autonomy.Lend(d))
	}
	return kinds
}

// offloading decides where the other features' verticles run, and so is deployed before them.
func offloading(o Options, all []part) feature {
	planner := &placement.Planner{Self: o.Config.Name, Links: o.Links, Held: o.Config.Offload.held()}
	for _, p := range all {
		planner.Verticles = append(planner.Verticles, p.spec.Name)
	}
	if o.Path != "" {
		planner.Save = func(held []string) error {
			_, err := edit(o.Path, map[string]any{"offload.hold": held})
			return err
		}
	}
	guests := &autonomy.Guests{Chassis: o.Config.drivenChassis(), Fitted: fitted(o.Config), Course: o.Piloting.Course}
	return feature{
		parts:    []part{{runtime.Spec{Name: "placement"}, planner}, {runtime.Spec{Name: "guests"}, guests}},
		inbound:  permits(placement.Holds),
		outbound: permits(placement.States),
	}
}
