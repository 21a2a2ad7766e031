package brake

import (
	"math"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

const (
	limitName = "automatic braking"
	// sightLife is how long a reading counts, and with it the limit that it caused.
	sightLife  = 300 * time.Millisecond
	intentLife = 150 * time.Millisecond
	// steeringMemory is the seconds, for each m/s of speed, over which the steering is averaged.
	steeringMemory = 0.1
	echoSpacing    = 0.03 // m between the points that stand for a sonar's echo
)

// Verticle watches the lidar and the sonar, and sends the gate a [topic.Limit]
// while something is in the car's way.
type Verticle struct {
	// Chassis must have as its Braking what this car's motor controller really gives.
	Chassis topic.Chassis

	c       *runtime.Context
	judge   judge
	tracker motion.Tracker
	cloud   motion.Cloud
	state   topic.State

	lidar, sonar, intent sight
	wheels, usual        float64
	steeredAt            time.Duration
	limiting             bool
}

// sight is points in the frame that the car had at one time.
type sight struct {
	points, moved []grid.Point
	from          grid.Pose // as reckoned
	at            time.Duration
}

// Start listens to the sensors and the gate.
func (v *Verticle) Start(c *runtime.Context) error {
	*v = Verticle{Chassis: v.Chassis.WithDefaults(), c: c}
	v.judge.chassis, v.tracker.Chassis = v.Chassis, v.Chassis
	topic.CarState.Tap(c, func(m bus.Message[topic.State]) { v.state = m.Body })
	topic.DriveOut.Tap(c, func(m bus.Message[topic.Output]) { v.follow(m.Body) })
	topic.SensorOdometry.Subscribe(c, func(m bus.Message[topic.Odometry]) { v.tracker.Odometry(m.Body) })
	topic.PilotIntent.Subscribe(c, func(m bus.Message[topic.Intent]) {
		points := v.intent.points[:0]
		for _, p := range m.Body.Points {
			points = append(points, grid.Point{X: p[0], Y: p[1]})
		}
		v.see(&v.intent, m.Body.Tick, points)
	})
	topic.SensorScan.Subscribe(c, func(m bus.Message[topic.Scan]) {
		points := v.cloud.Points(m.Body, v.tracker.Motion, v.Chassis)
		if len(points) > 2 {
			points = append(points, points[:2]...) // in a full turn, the last points are next to the first
		}
		v.see(&v.lidar, m.Body.Tick, points)
		v.decide()
	})
	topic.SensorRange.Subscribe(c, func(m bus.Message[topic.Range]) {
		v.see(&v.sonar, m.Body.Tick, appendEcho(v.sonar.points[:0], m.Body))
		v.decide()
	})
	return nil
}

func (v *Verticle) follow(out topic.Output) {
	now := v.c.Now()
	v.tracker.Output(now, out)
	seconds, memory := (now - v.steeredAt).Seconds(), steeringMemory*math.Abs(v.tracker.Speed)
	v.usual += (v.wheels - v.usual) * min(seconds/max(memory, topic.Period.Seconds()), 1)
	v.wheels, v.steeredAt = -out.Steer*v.Chassis.MaxSteer, now
}

func (v *Verticle) see(s *sight, tick topic.Tick, points []grid.Point) {
	s.points, s.at, s.from = points, tick.Time(), v.tracker.PoseAt(tick.Time())
}

// now returns a sight's points in the car's present frame, or none if it is too old.
func (v *Verticle) now(s *sight, life time.Duration) []grid.Point {
	now := v.c.Now()
	if now-s.at > life {
		return nil
	}
	then := motion.Between(v.tracker.PoseAt(now), s.from)
	turn := grid.Direction(then.Yaw)
	s.moved = s.moved[:0]
	for _, p := range s.points {
		s.moved = append(s.moved, p.Rotate(turn).Add(then.Point))
	}
	return s.moved
}

func (v *Verticle) decide() {
	v.tracker.Advance(v.c.Now())
	s := situation{
		seen:   [][]grid.Point{v.now(&v.lidar, sightLife), v.now(&v.sonar, sightLife)},
		Motion: v.tracker.Motion, throttle: v.state.Throttle, canBrake: v.tracker.CanBrake(v.c.Now()),
		top: v.Chassis.SpeedAt(v.state.Limit), wheels: v.wheels, usual: v.usual,
	}
	if v.state.Mode != topic.Manual {
		s.intent = v.now(&v.intent, intentLife)
		for len(s.intent) > 0 && s.intent[0].X < v.Chassis.Length { // passed, or too near to give a heading
			s.intent = s.intent[1:]
		}
	}
	limit, limiting := v.judge.limit(s)
	if limiting {
		limit.Seconds = sightLife.Seconds()
	}
	if limiting || v.limiting {
		limit.Name = limitName
		_ = topic.DriveLimit.Send(v.c, limit) // with no gate, nothing moves
	}
	v.limiting = limiting
}

// appendEcho spreads an echo across the sonar's cone, since it may have come from anywhere in it.
func appendEcho(points []grid.Point, r topic.Range) []grid.Point {
	if r.Range <= 0 {
		return points
	}
	each := int(min(math.Ceil(r.Range*r.Spread/2/echoSpacing), 100)) + 1
	for i := -each; i <= each; i++ {
		direction := grid.Direction(r.Yaw + r.Spread/2*float64(i)/float64(each))
		points = append(points, direction.Scale(r.Range).Add(grid.Point{X: r.X, Y: r.Y}))
	}
	return points
}
