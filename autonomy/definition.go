package autonomy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/carctl/carctl/topic"
)

// Needs is a set of things that a pilot cannot drive without.
type Needs uint8

// What a pilot can need. Join them with |.
const (
	Camera Needs = 1 << iota
	Lidar
	Odometry
	TrackMap
)

// Param is one of a pilot's tunable numbers.
type Param = topic.Param

// Values holds parameters by name. Tuning replaces the map, and never writes in it.
type Values map[string]float64

// Definition describes a pilot.
type Definition struct {
	Name    string // lower-case letters, digits, - and _
	Summary string // one line, for the page
	Needs   Needs  // at least one sensor
	Params  []Param
	// Follows keeps the pilot fed, ten times a second, while someone else moves
	// the car and just after a hint, so that it still knows where the car is.
	// While it is then lost, it refuses to engage.
	Follows bool
	// Movable lets the pilot move to a laptop that has it too. It must be [Resumable].
	Movable bool
	// New makes the pilot, and may take seconds. Its error is why the pilot
	// refuses to drive. It is called again for each new map. A pilot that is an
	// [io.Closer] is closed once it is no longer used.
	New func(Setup) (Pilot, error) `json:"-"`
}

// VerticleName is the name to deploy the pilot's [Verticle] under.
func (d Definition) VerticleName() string { return "pilot." + d.Name }

var validName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// Validate reports what is wrong with a definition.
func (d Definition) Validate() error {
	if d.New == nil {
		return fmt.Errorf("the %s pilot has no New", d.Name)
	}
	return d.validateDescription()
}

func (d Definition) validateDescription() error {
	switch {
	case !validName.MatchString(d.Name) || d.Name == topic.Manual:
		return fmt.Errorf(`a pilot cannot be called %q; use lower-case letters, digits, - and _, and not "manual"`, d.Name)
	case d.Needs&^TrackMap == 0:
		return fmt.Errorf("the %s pilot must need a sensor, whose readings pace it", d.Name)
	}
	var errs error
	for _, p := range d.Params {
		if err := p.Check(p.Default); err != nil {
			errs = errors.Join(errs, fmt.Errorf("the %s pilot's default %w", d.Name, err))
		} else if math.IsInf(p.Max-p.Min, 0) {
			errs = errors.Join(errs, fmt.Errorf("the %s pilot's %s needs a finite range", d.Name, p.Name))
		}
	}
	return errs
}

// Defaults returns each parameter's default.
func (d Definition) Defaults() Values {
	values := Values{}
	for _, p := range d.Params {
		values[p.Name] = p.Default
	}
	return values
}

// Tune returns a copy of values with some changes, if all of them are in range.
func (d Definition) Tune(values, changes Values) (Values, error) {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.IndexFunc(d.Params, func(p Param) bool { return p.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the %s pilot has no parameter %q; it has %s", d.Name, name, list(d.Defaults()))
		}
		if err := d.Params[i].Check(changes[name]); err != nil {
			return nil, err
		}
	}
	values = maps.Clone(values)
	maps.Copy(values, changes)
	return values, nil
}

var registry = struct {
	sync.Mutex
	pilots map[string]Definition
}{pilots: map[string]Definition{}}

// Register adds a pilot to every car that is assembled from now on. Call it
// from an init function. It panics if the definition is wrong or its name is taken.
func Register(d Definition) {
	if err := d.Validate(); err != nil {
		panic("autonomy: " + err.Error())
	}
	registry.Lock()
	defer registry.Unlock()
	if _, taken := registry.pilots[d.Name]; taken {
		panic("autonomy: there is already a pilot called " + d.Name)
	}
	registry.pilots[d.Name] = d
}

// Registered lists the pilots by name.
func Registered() []Definition {
	registry.Lock()
	defer registry.Unlock()
	return slices.SortedFunc(maps.Values(registry.pilots), func(a, b Definition) int { return strings.Compare(a.Name, b.Name) })
}

// Lookup finds a registered pilot.
func Lookup(name string) (Definition, error) {
	registry.Lock()
	defer registry.Unlock()
	d, found := registry.pilots[name]
	if !found {
		return d, fmt.Errorf("there is no pilot %q; choose from %s", name, list(registry.pilots))
	}
	return d, nil
}

func list[T any](named map[string]T) string {
	if len(named) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(named)), ", ")
}
