// Package autonomy is the kit from which pilots are made.
//
// A pilot is a [Definition], given to [Register]. It turns sensor readings into
// a speed and a wheel angle. The [Verticle] does the rest: it feeds the pilot,
// tunes it, works the throttle and the brake, and speaks for it to the gate.
package autonomy

import (
	"errors"
	"math/rand/v2"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// The geometry that pilots work with.
type (
	// Point is a position in metres.
	Point = grid.Point
	// Pose is a position and a heading.
	Pose = grid.Pose
	// Map is an occupancy grid.
	Map = grid.Map
	// Path is a closed polyline.
	Path = grid.Path
)

// Pilot drives the car. It is called by one goroutine, which no other pilot shares.
type Pilot interface {
	// Drive answers each frame if the pilot needs the camera, or else each scan,
	// or else each odometry reading. An error says why the pilot is lost: the
	// car brakes, and disarms unless the pilot recovers within two seconds.
	Drive(Input) (Command, error)
}

// Resumable is a pilot that can carry on from where a twin of it, made from the same [Setup], left off.
type Resumable interface {
	Pilot
	// Checkpoint returns what the pilot remembers from one input to the next. It
	// travels with every command, so keep it to a few kilobytes.
	Checkpoint() []byte
	// Restore takes a twin's checkpoint. The car's pilot gets each one, so keep it quick.
	Restore([]byte) error
}

// ErrNotReady is the answer of a pilot that is not lost, but still finding its bearings.
var ErrNotReady = errors.New("it is still getting ready")

// Func is a [Pilot] that is only a function.
type Func func(Input) (Command, error)

// Drive calls f.
func (f Func) Drive(in Input) (Command, error) { return f(in) }

// Command is what a pilot wants.
type Command struct {
	Speed float64 // m/s, negative in reverse
	Steer float64 // rad, of the wheels, positive to the left
	// Acceleration is how fast Speed is changing, in m/s². It is optional, and
	// lets the throttle act ahead of the motor's lag.
	Acceleration float64
	// Path is where the car is about to go, in its frame at the input's tick: a
	// point every 10 to 30 cm, for as far as it needs to stop. It is optional.
	// Automatic braking checks it in place of the arc that the wheels point
	// along, which meets a wall before every bend.
	Path []Point
}

// Input is what a pilot knows at one moment. It must not change what it is given.
type Input struct {
	Tick    topic.Tick // of the reading that the pilot is answering
	Seconds float64    // since the last input; 0 for the first
	// Engaged is false while the pilot's commands are ignored: during the few
	// calls that time it, and see [Definition.Follows].
	Engaged bool

	Frame topic.Frame // if it needs the camera
	Scan  topic.Scan  // if it needs the lidar
	// Points are the scan's returns in the car's frame at its tick, from right
	// to left, corrected for the car's motion. They are valid during the call.
	Points []Point

	motion.Motion
	// Odometry holds the latest readings since the last input. It is valid during the call.
	Odometry []topic.Odometry
	// Moved is the car's motion since the last input, in the frame that it had then.
	Moved Pose
	// Hint, if it is not nil, is news of roughly where the car is on the map.
	Hint *Pose

	MaxSpeed float64 // m/s that the driver and the car's limit allow
	Params   Values
}

// Setup is what a pilot is made from.
type Setup struct {
	Chassis topic.Chassis
	// Course has a map if the pilot needs one. Its start also arrives as the first [Input.Hint].
	Course
	Params Values
	Rand   *rand.Rand // seeded, so that a race can be repeated
	Host   Host
}

// Host is what a pilot can ask of its verticle, from [Definition.New] or [Pilot.Drive].
type Host interface {
	// ShowPose tells the page where the pilot believes the car was at a tick.
	ShowPose(topic.Tick, Pose)
	// ShowLine tells the page the line that the pilot means to drive.
	ShowLine(topic.Line)
	// Background runs work, such as a new plan, while the pilot drives on, and
	// then runs done between two calls of Drive.
	Background(work, done func())
}

// Course is where the car is driving.
type Course struct {
	Map    *Map  // nil for none; never changed once given
	Centre *Path // the way round the map; nil if nobody knows
	Start  *Pose // roughly where the car is now; nil if nobody knows
}

// NewCourse is published to give the pilots another map. Those that need one
// are made afresh, and one that is engaged stops. It stays within the process.
var NewCourse = bus.NewTopic[Course]("pilot.course", bus.KeepLatest(1))
