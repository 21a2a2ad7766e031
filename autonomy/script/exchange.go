package script

import (
	"errors"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/topic"
)

// setup is an [autonomy.Setup] as a script gets it.
type setup struct {
	Chassis topic.Chassis   `json:"chassis"`
	Params  autonomy.Values `json:"params"`
	Seed    uint32          `json:"seed"` // the most that NumPy takes
	Map     *occupancy      `json:"map"`
	Centre  []topic.Point   `json:"centre"`
	Start   *topic.Pose     `json:"start"`
}

type occupancy struct {
	Width      int        `json:"width"`
	Height     int        `json:"height"`
	Resolution float64    `json:"resolution"`
	Origin     topic.Pose `json:"origin"`
	Cells      []byte     `json:"cells"`
}

func setupOf(given autonomy.Setup, needs autonomy.Needs) *setup {
	s := &setup{Chassis: given.Chassis, Params: given.Params, Seed: given.Rand.Uint32(), Centre: []topic.Point{}}
	if needs&autonomy.TrackMap == 0 || given.Map == nil {
		return s
	}
	s.Map, s.Start = &occupancy{Resolution: given.Map.Resolution(), Origin: *poseOf(new(given.Map.Origin()))}, poseOf(given.Start)
	s.Map.Width, s.Map.Height = given.Map.Size()
	s.Map.Cells = make([]byte, s.Map.Width*s.Map.Height)
	for i := range s.Map.Cells {
		s.Map.Cells[i] = byte(given.Map.At(i%s.Map.Width, i/s.Map.Width))
	}
	if given.Centre != nil {
		s.Centre = pairs(given.Centre.Points())
	}
	return s
}

// input is an [autonomy.Input] as a script gets it. It stays valid after the call.
type input struct {
	Tick     topic.Tick       `json:"tick"`
	Seconds  float64          `json:"seconds"`
	Engaged  bool             `json:"engaged"`
	Speed    float64          `json:"speed"`
	YawRate  float64          `json:"yaw_rate"`
	Measured bool             `json:"measured"`
	MaxSpeed float64          `json:"max_speed"`
	Params   autonomy.Values  `json:"params"`
	Scan     topic.Scan       `json:"scan"`
	Frame    topic.Frame      `json:"frame"`
	Points   []topic.Point    `json:"points"`
	Odometry []topic.Odometry `json:"odometry"`
	Moved    topic.Pose       `json:"moved"`
	Hint     *topic.Pose      `json:"hint"`
}

func inputOf(in autonomy.Input) input {
	return input{
		Tick: in.Tick, Seconds: in.Seconds, Engaged: in.Engaged, Speed: in.Speed, YawRate: in.YawRate, Measured: in.Measured,
		MaxSpeed: in.MaxSpeed, Params: in.Params, Scan: in.Scan, Frame: in.Frame, Points: pairs(in.Points),
		Odometry: append([]topic.Odometry{}, in.Odometry...), Moved: *poseOf(&in.Moved), Hint: poseOf(in.Hint),
	}
}

func poseOf(p *autonomy.Pose) *topic.Pose {
	if p == nil {
		return nil
	}
	return &topic.Pose{X: p.X, Y: p.Y, Yaw: p.Yaw}
}

func pairs(points []autonomy.Point) []topic.Point {
	flat := make([]topic.Point, len(points))
	for i, p := range points {
		flat[i] = topic.Point{p.X, p.Y}
	}
	return flat
}

// answer is what a script's drive comes to.
type answer struct {
	Speed, Steer *float64
	Acceleration float64
	Path         []topic.Point
	Lost         string
	NotReady     bool `json:"not_ready"`
}

func (a answer) whole() bool { return a.Speed != nil && a.Steer != nil || a.Lost != "" || a.NotReady }

func (a answer) command() (c autonomy.Command, err error) {
	switch {
	case a.Lost != "":
		return c, errors.New(a.Lost)
	case a.NotReady:
		return c, autonomy.ErrNotReady
	}
	c = autonomy.Command{Speed: *a.Speed, Steer: *a.Steer, Acceleration: a.Acceleration}
	for _, p := range a.Path {
		c.Path = append(c.Path, autonomy.Point{X: p[0], Y: p[1]})
	}
	return c, nil
}
