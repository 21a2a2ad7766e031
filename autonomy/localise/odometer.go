package localise

import (
	"math"
	"sort"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

const (
	memory   = 1000 // ms of odometry kept, which is more than a slow lidar's turn
	maxCoast = 250  // ms for which one reading is taken to hold
)

// Calibration is what a [Filter] has learnt about the car while it drives.
type Calibration struct {
	Scale   float64 // true speed over measured speed
	YawBias float64 // rad/s that the measured yaw rate is too high
	// Compliance is the rear tyres' slip angle, in radians, for each m/s² sideways.
	Compliance float64
}

// RearLoad returns the weight on the rear tyres while a car accelerates, against 1
// at a steady speed. The front tyres lose what the rear gain. The centre of gravity
// is taken to be a little over a fifth of the wheelbase high.
func RearLoad(accel float64) float64 { return 1 + min(max(0.045*accel, -0.4), 0.4) }

// reckoning is the car's motion by odometry alone, in a frame that drifts.
type reckoning struct {
	tick           topic.Tick
	pose           grid.Pose
	speed, yawRate float64
	accel          float64 // m/s², smoothed
	// sideways is the m/s² that the rear tyres bear for their load. It builds up some time after the car turns.
	sideways float64
	slip     float64 // rad from the heading to the direction of travel
	// swept is sideways summed over distance: the drift for each unit of Compliance.
	swept float64
}

// odometer remembers the latest reckonings, oldest first.
type odometer struct {
	wheelbase float64
	history   []reckoning
}

func (o *odometer) add(reading topic.Odometry, c Calibration) {
	speed, yawRate := reading.Speed*c.Scale, reading.YawRate-c.YawBias
	if len(o.history) == 0 {
		o.history = append(o.history, reckoning{tick: reading.Tick, speed: speed, yawRate: yawRate})
		return
	}
	last := o.history[len(o.history)-1]
	if reading.Tick <= last.tick {
		return
	}
	o.history = append(o.history, o.advance(last, reading.Tick, speed, yawRate, c))
	for o.history[1].tick < reading.Tick-memory {
		o.history = o.history[1:]
	}
}

// advance moves on to a later tick, by which speed and yaw rate have changed evenly.
func (o *odometer) advance(from reckoning, tick topic.Tick, speed, yawRate float64, c Calibration) reckoning {
	seconds := min(tick-from.tick, maxCoast).Time().Seconds()
	meanSpeed, meanRate := (from.speed+speed)/2, (from.yawRate+yawRate)/2
	to := reckoning{tick: tick, speed: speed, yawRate: yawRate}
	const smoothing = 0.08 // s
	to.accel = (from.accel*smoothing + speed - from.speed) / (smoothing + seconds)
	load := RearLoad(to.accel)
	lag := max(c.Compliance/load*math.Abs(meanSpeed), 1e-3)
	to.sideways = from.sideways + (meanSpeed*meanRate/load-from.sideways)*-math.Expm1(-seconds/lag)
	const crawl = 0.3 // m/s, under which the direction of travel is mostly noise
	to.slip = math.Atan(o.wheelbase/2*yawRate*speed/max(speed*speed, crawl*crawl)) - c.Compliance*to.sideways
	distance, turn := meanSpeed*seconds, meanRate*seconds
	course := from.pose.Yaw + turn/2 + (from.slip+to.slip)/2
	to.pose = grid.Pose{Point: from.pose.Add(grid.Direction(course).Scale(distance)), Yaw: from.pose.Yaw + turn}
	to.swept = from.swept + distance*(from.sideways+to.sideways)/2
	return to
}

// at returns the reckoning at any tick: between readings, or carried on from the last.
func (o *odometer) at(tick topic.Tick, c Calibration) reckoning {
	if len(o.history) == 0 {
		return reckoning{tick: tick}
	}
	i := sort.Search(len(o.history), func(i int) bool { return o.history[i].tick > tick })
	if i == 0 {
		return o.history[0]
	}
	r := o.history[i-1]
	if i == len(o.history) {
		return o.advance(r, tick, r.speed, r.yawRate, c)
	}
	next := o.history[i]
	share := float64((tick - r.tick) / (next.tick - r.tick))
	r.tick = tick
	r.pose = grid.Pose{Point: r.pose.Lerp(next.pose.Point, share), Yaw: r.pose.Yaw + share*(next.pose.Yaw-r.pose.Yaw)}
	r.swept += share * (next.swept - r.swept)
	return r
}

// travel is how the car moved between two ticks, in its frame at the first.
type travel struct {
	grid.Pose
	seconds, swept float64
}

func between(from, to reckoning) travel {
	return travel{motion.Between(from.pose, to.pose), min(to.tick-from.tick, memory).Time().Seconds(), to.swept - from.swept}
}
