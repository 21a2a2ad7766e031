package mapping

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/slam"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

const (
	posePeriod = 100 * time.Millisecond
	// overlap is driven after the lap first closes, so that more than one match holds it shut.
	overlap = 2.0 // m
	// maxHandover is how long the car is followed for pilots that are still planning.
	maxHandover = 30 * time.Second
	// maxMovements bounds the odometry that waits for a scan.
	maxMovements = 128

	keepDriving = "Drive one slow lap, and on past the start until the car knows the place again."
)

// lap follows the car from the start of a map until a pilot has found itself on it.
type lap struct {
	v         *Verticle
	wanted    string // the name asked for
	mapper    *job
	motion    []movement // since the last scan
	tracker   motion.Tracker
	consumers []interface{ Unsubscribe() }

	lastScan, lastPose time.Duration
	trouble            verdict // with the last scan
	advice             string  // while there is no trouble
	tryAt              float64 // m at which to look for the circuit; 0 until the lap has closed
	searching, saving  bool
	handedOver         time.Duration // 0 until then
}

func startLap(v *Verticle, wanted string) *lap {
	c := v.c
	l := &lap{v: v, wanted: wanted, mapper: &job{slam.Mapper{Body: v.Chassis}}, tracker: motion.Tracker{Chassis: v.Chassis}}
	l.lastScan, l.advice, v.status.Note = c.Now(), keepDriving, keepDriving
	v.seat.Load(l.mapper, v.Chassis)
	l.consumers = append(l.consumers,
		topic.DriveOut.Tap(c, l.estimate, bus.KeepLatest(64)),
		topic.SensorOdometry.Subscribe(c, func(m bus.Message[topic.Odometry]) {
			l.tracker.Odometry(m.Body)
			l.move(movement{Odometry: m.Body})
		}, bus.KeepLatest(64)),
		topic.SensorScan.Subscribe(c, l.see),
		topic.PilotPose.Tap(c, func(m bus.Message[topic.Estimate]) {
			// Until it has heard of the new map, a pilot tells of the old one.
			if l.handedOver != 0 && m.Body.Tick.Time() > l.handedOver+posePeriod {
				v.endLap()
			}
		}),
	)
	l.sketch()
	return l
}

func (l *lap) stop() {
	l.v.seat.Unload()
	for _, consumer := range l.consumers {
		consumer.Unsubscribe()
	}
}

// estimate stands in for odometry that the car lacks. Between featureless walls,
// only the throttle tells a car that is moving from one that has stopped.
func (l *lap) estimate(m bus.Message[topic.Output]) {
	now := l.v.c.Now()
	if l.tracker.Output(now, m.Body); !l.tracker.Measured {
		l.move(movement{topic.Odometry{Tick: topic.TickAt(now), Speed: l.tracker.Speed, YawRate: l.tracker.YawRate}, true})
	}
}

func (l *lap) move(m movement) { l.motion = append(l.motion[max(len(l.motion)-maxMovements, 0):], m) }

func (l *lap) see(m bus.Message[topic.Scan]) {
	r := readings{Motion: l.motion, Scan: &m.Body}
	l.motion, l.lastScan = nil, l.v.c.Now()
	l.v.seat.Step(r, l.judge)
}

func (l *lap) judge(trouble verdict) {
	now := l.v.c.Now()
	l.trouble = trouble
	if now-l.lastPose >= posePeriod {
		l.lastPose = now
		_ = topic.MapPose.Publish(l.v.c, poseOf(l.mapper.Pose())) // only for show
	}
	switch {
	case l.saving:
	case l.trouble.Full:
		l.finish("Mapping stopped, as " + slam.ErrFull.Error() + ". ")
	case l.tryAt == 0 && l.mapper.Lapped():
		l.tryAt = l.mapper.Travelled() + overlap
	case l.tryAt != 0 && l.mapper.Travelled() >= l.tryAt && !l.searching:
		l.search()
	}
}

// review runs each second.
func (l *lap) review() {
	v := l.v
	if l.handedOver != 0 {
		if l.trouble != (verdict{}) || v.c.Now()-l.handedOver > maxHandover || v.c.Now()-l.lastScan > time.Second {
			v.endLap()
		} else {
			_ = topic.PilotHint.Publish(v.c, poseOf(l.mapper.Pose())) // it keeps the latest
		}
		return
	}
	switch {
	case l.saving:
		return
	case v.c.Now()-l.lastScan > time.Second:
		v.status.Note = "The lidar is sending nothing. Stop the car, and check its cable."
	case l.trouble.Blind:
		v.status.Note = "The lidar sees too few walls. Check that nothing covers it, and that the walls are as high as it is."
	default:
		v.status.Note = l.advice
	}
	v.status.Travelled = l.mapper.Travelled()
	l.sketch()
}

func (l *lap) sketch() {
	survey := l.mapper.Survey()
	l.v.easel.show(func() (*grid.Map, []grid.Pose) { return survey.Sketch(sketchSide), survey.Path() })
}

// chart draws the map so far, in the background. Its error means only that there is no circuit.
func (l *lap) chart(done func(autonomy.Course, error)) {
	l.v.seat.Step(readings{}, func(verdict) {
		survey := l.mapper.Survey()
		runtime.RunBlocking(l.v.c, func(context.Context) (course autonomy.Course, err error) {
			course.Map = survey.Map()
			course.Centre, err = survey.Circuit(course.Map)
			return course, err
		}, done)
	})
}

// search ends the mapping if the loop that closed was a lap of a circuit.
func (l *lap) search() {
	l.searching = true
	l.chart(func(course autonomy.Course, err error) {
		switch l.searching = false; {
		case l.v.lap != l || l.saving:
		case err != nil:
			// Ever longer waits keep the total work in proportion to the drive.
			l.tryAt = 1.1*l.mapper.Travelled() + overlap
			l.advice = "The car has been here before, but " + err.Error() + "."
		default:
			l.save(course, "The lap has closed. ", nil)
		}
	})
}

func (l *lap) finishEarly() error {
	if l.mapper.Travelled() < 1 {
		return errors.New("there is nothing to save yet; drive at least a metre, or cancel")
	}
	if !l.saving {
		l.finish("")
	}
	return nil
}

// finish ends the mapping, whether or not there is a circuit.
func (l *lap) finish(preface string) {
	l.saving, l.v.status.Note = true, "Saving the map."
	l.chart(func(course autonomy.Course, noCircuit error) { l.save(course, preface, noCircuit) })
}

func (l *lap) save(course autonomy.Course, preface string, noCircuit error) {
	v := l.v
	l.saving = true
	runtime.RunBlocking(v.c, func(context.Context) (string, error) { return shelf(v.Folder).save(l.wanted, course) }, func(name string, err error) {
		note := fmt.Sprintf("%sSaved as “%s”", preface, name)
		if err != nil {
			name, note = v.status.Making, fmt.Sprintf("%sThe map could not be saved (%v)", preface, err)
			v.c.Log().Error("the map could not be saved", "err", err)
		}
		if noCircuit != nil {
			v.endLap()
			v.stopMaking(fmt.Sprintf("%s. It is not in use, as %v.", note, noCircuit))
		} else {
			course.Start, l.handedOver = new(l.mapper.Pose()), v.c.Now()
			v.use(name, course)
			v.stopMaking(fmt.Sprintf("%s. Choose the raceline pilot to race its %.0f m.", note, course.Centre.Length()))
		}
		v.publishStatus()
	})
}
