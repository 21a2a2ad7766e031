// Package mapping makes a map from one lap, keeps the saved maps, and gives the
// chosen one to the pilots. It never drives the car.
package mapping

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Verticle answers the map topics. Deploy it as a worker.
type Verticle struct {
	Chassis  topic.Chassis
	HasLidar bool
	// Folder holds the saved maps. It is made when it is first needed.
	Folder string
	// Given is the course that the pilots start with, which may have no map.
	Given autonomy.Course

	c       *runtime.Context
	seat    *placement.Seat[readings, verdict]
	status  topic.Maps
	using   *grid.Map
	easel   easel
	lap     *lap // nil unless the car is being followed
	loading bool
}

var errNotMaking = errors.New("no map is being made; start one first")

// Start waits for requests, and costs nothing until one comes.
func (v *Verticle) Start(c *runtime.Context) error {
	v.c, v.using, v.lap, v.loading, v.easel = c, v.Given.Map, nil, false, easel{}
	v.status = topic.Maps{HasMap: v.using != nil, Given: v.using != nil}
	if !v.HasLidar {
		v.status.Refusal = "mapping needs a lidar, which this car lacks; fit one, and list it under [sensors] in car.toml"
	}
	v.seat = placement.NewSeat[readings, verdict](c, placement.SeatOptions{About: about, Timeout: patience, Broken: func(err error) {
		v.endLap()
		v.stopMaking("The map under way was lost, as " + err.Error() + ". Start it again.")
	}})
	v.showMapInUse()
	topic.MapStart.Subscribe(c, func(m bus.Message[topic.MapName]) { conclude(v, m, v.begin(strings.TrimSpace(m.Body.Name))) })
	topic.MapFinish.Subscribe(c, func(m bus.Message[topic.Empty]) { conclude(v, m, v.finishEarly()) })
	topic.MapCancel.Subscribe(c, func(m bus.Message[topic.Empty]) { conclude(v, m, v.cancel()) })
	topic.MapChoose.Subscribe(c, v.choose)
	topic.MapPlace.Subscribe(c, func(m bus.Message[topic.Pose]) { conclude(v, m, v.place(m.Body)) })
	topic.MapList.Subscribe(c, v.list)
	topic.MapView.Subscribe(c, func(m bus.Message[topic.Empty]) { v.easel.view(c, m) })
	topic.PilotPose.Tap(c, func(m bus.Message[topic.Estimate]) { v.status.Pose = new(m.Body.Pose) })
	c.Every(time.Second, func() {
		if v.lap != nil {
			v.lap.review()
		}
		v.publishStatus()
	})
	v.publishStatus()
	return nil
}

// Stop ends any work that a laptop is doing for it.
func (v *Verticle) Stop(*runtime.Context) error {
	v.seat.Leave()
	return nil
}

func (v *Verticle) making() bool { return v.status.Making != "" }

func (v *Verticle) publishStatus() {
	v.status.Picture = v.easel.number
	_ = topic.MapStatus.Publish(v.c, v.status) // repeated each second
}

func answer[T any](m bus.Message[T], body any, err error) {
	if err != nil {
		m.Fail(0, err.Error())
	} else {
		m.Reply(body)
	}
}

// conclude tells everyone of what a request changed.
func conclude[T any](v *Verticle, m bus.Message[T], err error) {
	v.publishStatus()
	answer(m, v.status, err)
}

func (v *Verticle) busy() error {
	switch {
	case v.making():
		return errors.New("a map is being made; finish or cancel it first")
	case v.loading:
		return errors.New("a map is being loaded; try again in a moment")
	}
	return nil
}

func (v *Verticle) begin(wanted string) error {
	if v.status.Refusal != "" {
		return errors.New(v.status.Refusal)
	}
	if err := v.busy(); err != nil {
		return err
	}
	if wanted != "" {
		if err := checkName(wanted); err != nil {
			return err
		}
	}
	name, err := shelf(v.Folder).freeName(wanted)
	if err != nil {
		return err
	}
	v.endLap()
	v.status.Making, v.status.Travelled = name, 0
	v.lap = startLap(v, wanted)
	return nil
}

func (v *Verticle) finishEarly() error {
	if !v.making() {
		return errNotMaking
	}
	return v.lap.finishEarly()
}

func (v *Verticle) cancel() error {
	if !v.making() {
		return errNotMaking
	}
	if v.lap.saving {
		return errors.New("the map is already being saved")
	}
	v.endLap()
	v.stopMaking("")
	return nil
}

func (v *Verticle) stopMaking(note string) {
	v.status.Making, v.status.Note = "", note
	v.showMapInUse()
}

func (v *Verticle) endLap() {
	if v.lap != nil {
		v.lap.stop()
		v.lap = nil
	}
}

func (v *Verticle) list(m bus.Message[topic.Empty]) {
	names, err := shelf(v.Folder).names()
	answer(m, topic.MapNames{Names: names}, err)
}

func (v *Verticle) choose(m bus.Message[topic.MapName]) {
	if err := v.busy(); err != nil {
		conclude(v, m, err)
		return
	}
	name := m.Body.Name
	v.loading = true
	runtime.RunBlocking(v.c, func(context.Context) (autonomy.Course, error) {
		if name == "" {
			return autonomy.Course{Map: v.Given.Map, Centre: v.Given.Centre}, nil
		}
		return shelf(v.Folder).load(name)
	}, func(course autonomy.Course, err error) {
		if v.loading = false; err == nil {
			v.endLap()
			v.status.Note = ""
			v.use(name, course)
		}
		conclude(v, m, err)
	})
}

func (v *Verticle) place(at topic.Pose) error {
	if err := v.busy(); err != nil {
		return err
	}
	if v.using == nil {
		return errors.New("there is no map in use; make one, or choose one")
	}
	if !v.using.IsFree(grid.Point{X: at.X, Y: at.Y}) {
		return errors.New("that is not on the map's floor; zoom in, and try again")
	}
	v.endLap()
	v.status.Pose = &at
	return topic.PilotHint.Publish(v.c, at)
}

func (v *Verticle) use(name string, course autonomy.Course) {
	_ = autonomy.NewCourse.Publish(v.c, course, bus.LocalOnly()) // it keeps the latest
	v.using, v.status.Using, v.status.HasMap = course.Map, name, course.Map != nil
	v.status.Pose = nil
	v.showMapInUse()
}

func (v *Verticle) showMapInUse() {
	m := v.using
	v.easel.show(func() (*grid.Map, []grid.Pose) { return m, nil })
}
