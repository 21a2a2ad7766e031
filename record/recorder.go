package record

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// Config is the [record] table of car.toml. A key that is 0 has its default.
type Config struct {
	// ReserveMB is the free space at which recording stops.
	ReserveMB int `toml:"reserve_mb,omitempty"`
	// Stops is how many of the black box's files are kept.
	Stops int `toml:"stops,omitempty"`
}

func (c Config) reserve() int64 { return int64(cmp.Or(c.ReserveMB, 200)) * 1e6 }
func (c Config) stops() int     { return cmp.Or(c.Stops, 20) }

// Subject is the car that a [Recorder] watches. Nothing in it is written once given.
type Subject struct {
	Setup  Setup // but for its Course, which is packed only when a file needs it
	Map    *grid.Map
	Centre *grid.Path
	Start  *grid.Pose
	// TrueMap says that the simulator's truth is a pose on Map.
	TrueMap bool
	Config  Config
}

func (s Subject) packed() Setup {
	s.Setup.Course = PackCourse(s.Map, s.Centre, s.Start)
	return s.Setup
}

// Recorder answers the record topics, keeps the black box, and times laps. Deploy
// it on a loop of its own, which only notes messages: encoding and the disk are elsewhere.
type Recorder struct {
	c       *runtime.Context
	shelves *shelves
	subject Subject
	status  topic.Recorder
	state   topic.State
	params  map[string]map[string]float64
	take    *take // nil unless recording
	box     blackBox
	laps    lapTimer
}

// NewRecorder returns a recorder that keeps its files below home. It writes nothing until there is something to keep.
func NewRecorder(home string) *Recorder { return &Recorder{shelves: newShelves(home)} }

// Start listens to the car.
func (r *Recorder) Start(c *runtime.Context) error {
	r.c, r.params = c, map[string]map[string]float64{}
	r.box.start(r)
	r.laps.start(c)
	topic.PilotStatus.Tap(c, func(m bus.Message[topic.Pilot]) { r.params[m.Body.Name] = m.Body.Values })
	topic.RecordStart.Subscribe(c, r.begin)
	topic.RecordStop.Subscribe(c, func(m bus.Message[topic.Empty]) {
		if r.take == nil {
			m.Fail(0, errNotRecording.Error())
			return
		}
		r.take.end(func(made topic.Recording, err error) { answer(m, made, err) })
	})
	c.Every(time.Second, r.publish)
	c.Deploy(runtime.Spec{Name: c.Name() + ".library", Worker: true}, runtime.Use(library{r}), nil)
	return nil
}

// Stop closes a recording that is under way, and saves a stop that was waiting for its aftermath.
func (r *Recorder) Stop(c *runtime.Context) error {
	r.box.saveNow()
	if r.take != nil {
		r.take.end(func(topic.Recording, error) {})
	}
	finish := c.Hold()
	onDisk(r, func() (struct{}, error) { return struct{}{}, nil }, func(struct{}, error) { finish(nil) })
	return nil
}

// Describe tells a running recorder what car it watches, whenever that changes. It is safe from any goroutine.
func (r *Recorder) Describe(s Subject) {
	r.c.Post(func() {
		if s.Map != r.subject.Map {
			r.laps.forgetLine()
		}
		r.subject = s
		r.shelves.reserve.Store(s.Config.reserve())
		if r.take != nil {
			r.take.noteSubject()
		}
	})
}

// present is the subject, starting from where the car is now.
func (r *Recorder) present() Subject {
	s := r.subject
	if pose, known := r.laps.pose(s.TrueMap); known {
		s.Start = new(gridPose(pose))
	}
	return s
}

// info lacks its Setup, which is slow to pack.
func (r *Recorder) info() Info {
	info := Info{Epoch: time.Now().Add(-r.c.Now()), Params: maps.Clone(r.params)}
	if r.state.Mode != topic.Manual {
		info.Pilot = r.state.Mode
	}
	return info
}

func (r *Recorder) publish() {
	r.status.Active = nil
	if r.take != nil && r.take.made.Name != "" {
		r.status.Active = new(r.take.progress())
	}
	_ = topic.RecordStatus.Publish(r.c, r.status) // repeated each second
}

func (r *Recorder) changed() {
	r.status.Changes++
	r.publish()
}

// deleted withdraws what was said of a file, and any complaint of a full disk.
func (r *Recorder) deleted(n topic.RecordingName) {
	if last := r.status.LastStop; n.Stop && last != nil && last.Name == n.Name {
		r.status.LastStop = nil
	}
	r.status.Problem = ""
	r.changed()
}

// onDisk runs work off the loop, after all the work before it.
func onDisk[T any](r *Recorder, work func() (T, error), done func(T, error)) {
	runtime.RunBlocking(r.c, func(context.Context) (T, error) { return work() }, done)
}

func answer[T any](m bus.Message[T], body any, err error) {
	if err != nil {
		m.Fail(0, err.Error())
	} else {
		m.Reply(body)
	}
}
