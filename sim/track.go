package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/topic"
)

// Track is a map with a circuit. It never changes, so worlds can share one.
type Track struct {
	Name   string
	Map    *grid.Map
	Field  *grid.Field
	Caster *grid.Caster
	// Centre runs in the driving direction, from the finish line.
	Centre *grid.Path
}

// NewTrack prepares a map for driving. If centre is nil, it finds the circuit.
func NewTrack(name string, m *grid.Map, centre *grid.Path) (t *Track, err error) {
	t = &Track{Name: name, Map: m, Field: grid.NewField(m), Caster: grid.NewCaster(m), Centre: centre}
	if centre == nil {
		t.Centre, err = grid.FindCircuit(t.Field)
		return t, err
	}
	for _, p := range centre.Points() {
		if !m.IsFree(p) {
			return nil, fmt.Errorf("the centre line leaves the floor at (%.2f, %.2f); check the map's origin, resolution and negate, or remove the centre line's file", p.X, p.Y)
		}
	}
	return t, nil
}

// LoadTrack takes the name of a built-in track, or the path of a ROS map YAML.
// It uses the centre line beside the YAML if there is one.
func LoadTrack(nameOrPath string) (*Track, error) {
	for _, l := range layouts {
		if strings.EqualFold(l.name, nameOrPath) {
			return l.build()
		}
	}
	m, err := grid.Load(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && filepath.Ext(nameOrPath) == "" {
		return nil, fmt.Errorf("there is no track %q; choose %s, or a ROS map's YAML file", nameOrPath, strings.Join(TrackNames(), ", "))
	} else if err != nil {
		return nil, err
	}
	var centre *grid.Path
	if beside := grid.CentreLineBeside(nameOrPath); beside != "" {
		if centre, err = grid.LoadPath(beside); err != nil {
			return nil, err
		}
	}
	name := strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath))
	t, err := NewTrack(strings.TrimSuffix(name, "_map"), m, centre)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return t, nil
}

// describe returns what the page draws.
func (t *Track) describe(chassis topic.Chassis) topic.Track {
	start := t.Centre.At(0)
	edge := func(turn float64) topic.Point {
		const widest = 5
		across := grid.Pose{Point: start.Point, Yaw: start.Yaw + turn}
		return forPage(across.ToWorld(grid.Point{X: t.Caster.Cast(across, widest)}))[0]
	}
	d := topic.Track{
		Name: t.Name, Centre: forPage(t.Centre.Points()...), Finish: [2]topic.Point{edge(math.Pi / 2), edge(-math.Pi / 2)},
		CarLength: chassis.Length, CarWidth: chassis.Width,
	}
	for _, outline := range t.Map.Outlines(start.Point) {
		d.Walls = append(d.Walls, forPage(smooth(outline, t.Map.Resolution())...))
	}
	return d
}

// smooth irons the grid's steps out of a closed outline. No point moves by as
// much as a cell, so real corners stay.
func smooth(outline []grid.Point, cell float64) []grid.Point {
	const passes, mostPerPass = 4, 0.15
	for range passes {
		before := slices.Clone(outline)
		for i, p := range before {
			a, b := before[(i+len(before)-1)%len(before)], before[(i+1)%len(before)]
			toA, toB := p.Sub(a).Norm(), p.Sub(b).Norm()
			if pull := a.Lerp(b, toA/(toA+toB)).Sub(p); pull.Norm() > 0 {
				outline[i] = p.Add(pull.Scale(min(0.5, mostPerPass*cell/pull.Norm())))
			}
		}
	}
	return outline
}

// forPage rounds to millimetres, which makes the JSON a third of the size.
func forPage(points ...grid.Point) []topic.Point {
	rounded := make([]topic.Point, len(points))
	for i, p := range points {
		rounded[i] = topic.Point{math.Round(p.X*1000) / 1000, math.Round(p.Y*1000) / 1000}
	}
	return rounded
}
