package autonomy

import (
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// sensorLife is how long a sensor may be silent before it counts as missing.
const sensorLife = 500 * time.Millisecond

// maxBacklog bounds the odometry readings that wait for a pilot.
const maxBacklog = 64

// sensors are in the order in which they are preferred for pacing a pilot.
var sensors = []struct {
	need Needs
	name string
}{{Camera, "a camera"}, {Lidar, "a lidar"}, {Odometry, "a wheel encoder"}}

// senses keeps the newest readings of the sensors that a pilot needs.
type senses struct {
	needs    Needs
	ticks    map[Needs]topic.Tick
	scan     topic.Scan
	frame    topic.Frame
	odometry []topic.Odometry // since the last input
	heard    func(Needs, topic.Tick)
	camera   *bus.Consumer[topic.Frame] // nil while its pictures are not wanted
	tracker  motion.Tracker
	period   time.Duration // of the sensor that paces the pilot, smoothed

	lastTick topic.Tick // of the last input; 0 before the first
	lastPose Pose       // as reckoned then
	hint     *Pose      // not yet passed on
	hintPose Pose       // as reckoned when it came
}

// listen calls paced for each reading of the sensor that paces the pilot.
func (s *senses) listen(c *runtime.Context, paced func(topic.Tick)) {
	s.ticks, s.period = map[Needs]topic.Tick{}, longestWait
	s.heard = func(sensor Needs, tick topic.Tick) {
		since := (tick - s.ticks[sensor]).Time()
		if s.ticks[sensor] = tick; sensor == s.needs&-s.needs {
			const smoothing = 16
			s.period += (min(max(since, 0), longestWait) - s.period) / smoothing
			paced(tick)
		}
	}
	topic.DriveOut.Tap(c, func(m bus.Message[topic.Output]) { s.tracker.Output(c.Now(), m.Body) })
	topic.SensorOdometry.Subscribe(c, func(m bus.Message[topic.Odometry]) {
		s.tracker.Odometry(m.Body)
		s.odometry = append(s.odometry[max(len(s.odometry)-maxBacklog, 0):], m.Body)
		s.heard(Odometry, m.Body.Tick)
	}, bus.KeepLatest(s.odometryBacklog()))
	if s.needs&Lidar != 0 {
		topic.SensorScan.Subscribe(c, func(m bus.Message[topic.Scan]) {
			s.scan = m.Body
			s.heard(Lidar, m.Body.Tick)
		})
	}
}

// useCamera subscribes to the camera only while it is wanted, since a simulated one costs much.
func (s *senses) useCamera(c *runtime.Context, wanted bool) {
	switch {
	case s.needs&Camera == 0:
	case wanted && s.camera == nil:
		s.ticks[Camera] = topic.TickAt(c.Now()) // its silence counts from now
		s.camera = new(topic.SensorFrame.Subscribe(c, func(m bus.Message[topic.Frame]) {
			s.frame = m.Body
			s.heard(Camera, m.Body.Tick)
		}))
	case !wanted && s.camera != nil:
		s.camera.Unsubscribe()
		s.camera = nil
	}
}

// lacking names a needed sensor that is not among those fitted, or returns "".
func (s *senses) lacking(fitted Needs) string {
	for _, sensor := range sensors {
		if s.needs&^fitted&sensor.need != 0 {
			return sensor.name
		}
	}
	return ""
}

// odometryBacklog keeps every reading for reckoning, unless each one calls the pilot.
func (s *senses) odometryBacklog() int {
	if s.needs&(Camera|Lidar) == 0 {
		return 1
	}
	return maxBacklog
}

// missing names a needed sensor that is silent, or returns "".
func (s *senses) missing(now time.Duration) string {
	for _, sensor := range sensors {
		listening := s.needs&sensor.need != 0 && (sensor.need != Camera || s.camera != nil)
		if tick, heard := s.ticks[sensor.need]; listening && (!heard || now-tick.Time() > sensorLife) {
			return sensor.name
		}
	}
	return ""
}

// stalest returns the tick of the oldest reading that the pilot steers by.
func (s *senses) stalest(tick topic.Tick) topic.Tick {
	for _, sensor := range sensors {
		if s.needs&sensor.need != 0 {
			tick = min(tick, s.ticks[sensor.need])
		}
	}
	return tick
}

func (s *senses) setHint(now time.Duration, hint *Pose) {
	s.hint, s.hintPose = hint, s.tracker.PoseAt(now)
}

func (s *senses) input(tick topic.Tick) Input {
	s.tracker.Advance(tick.Time())
	pose := s.tracker.PoseAt(tick.Time())
	in := Input{Tick: tick, Frame: s.frame, Scan: s.scan, Motion: s.tracker.Motion, Odometry: s.odometry}
	s.odometry = s.odometry[:0]
	if s.lastTick != 0 {
		in.Seconds, in.Moved = (tick - s.lastTick).Time().Seconds(), motion.Between(s.lastPose, pose)
	}
	if s.hint != nil {
		in.Hint, s.hint = new(motion.Compose(*s.hint, motion.Between(s.hintPose, pose))), nil
	}
	s.lastTick, s.lastPose = tick, pose
	return in
}
