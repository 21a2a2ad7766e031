// Package localise finds a car on a map, from lidar scans and odometry.
//
// A particle filter finds the car from a rough pose and holds on to it through
// slides and wheelspin. A Kalman filter refines its answer and learns the errors of
// the odometry. Both are plain code: give a [Filter] every reading, and ask it for
// an [Estimate].
package localise

import (
	"cmp"
	"math/rand/v2"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// Options configure a [Filter]. The zero value suits a 1/10 car.
type Options struct {
	Wheelbase float64 // m
	Particles int     // 600 if zero; a search uses several times as many
	Beams     int     // of each scan, for each particle; 61 if zero
	Seed      uint64  // the same seed and readings give the same estimates
}

// State says whether an [Estimate] can be trusted.
type State uint8

// The states of a [Filter].
const (
	// Searching lasts for the first few scans.
	Searching State = iota
	// Found means that the scans agree with the map.
	Found
	// Lost means that they do not. The filter goes on looking nearby.
	Lost
)

// Estimate is where the car is and how it moves, with the odometry's errors removed.
type Estimate struct {
	grid.Pose
	Speed   float64 // m/s
	YawRate float64 // rad/s
	Slip    float64 // rad from the heading to the direction of travel
	Spread  float64 // m: the position's standard deviation in its least sure direction
	Fit     float64 // share of the last scan that lay on the map's walls
	State   State
	Calibration
}

// Doubtful reports that the last scan did not fit the map. If that lasts, the car is lost.
func (e Estimate) Doubtful() bool { return e.State != Found || e.Fit < lostFit }

const (
	// A rough pose is taken to be off by about this much; twice as much is still found.
	roughMetres, roughRadians = 0.4, 0.25
	searchParticles           = 4000
	refinePoints              = 200
	fewestPoints              = 10

	onWall = 0.12 // m: a point this near to a wall fits
	// The car is found after foundScans scans in a row that fit this well,
	foundFit, foundScans = 0.7, 3
	// and lost when none has fitted even this well for lostAfter ms.
	lostFit, lostAfter = 0.5, 300
	// A search that has not found the car in this many scans starts again.
	searchScans = 8
	// overrule is how much better, for each beam, the particles' pose must match
	// than the refiner's for the refiner to start again from it.
	overrule = 0.25
)

// Filter follows one car. It is not safe for concurrent use.
type Filter struct {
	tables   *Map
	options  Options
	odometer odometer
	cloud    cloud
	refiner  refiner

	state          State
	rough          grid.Pose // where a search starts from
	scans, fitting int       // of this search: all, and the latest that fitted in a row
	fit            float64
	seen           bool
	tick, fitted   topic.Tick // of the last scan, and of the last that fitted

	points, beams, matched []grid.Point
}

// New returns a filter that looks for the car within about 0.8 m and 0.5 rad of a pose.
func New(tables *Map, rough grid.Pose, options Options) *Filter {
	options.Particles, options.Beams = cmp.Or(max(options.Particles, 0), 600), cmp.Or(max(options.Beams, 0), 61)
	f := &Filter{
		tables:   tables,
		options:  options,
		odometer: odometer{wheelbase: topic.Chassis{Wheelbase: options.Wheelbase}.WithDefaults().Wheelbase},
		cloud:    cloud{random: rand.New(rand.NewPCG(options.Seed, 0))},
		refiner:  newRefiner(),
	}
	f.Reset(rough)
	return f
}

// Reset looks for the car near another pose, and keeps the calibration.
func (f *Filter) Reset(rough grid.Pose) {
	f.state, f.rough, f.scans, f.fitting, f.fit, f.seen = Searching, rough, 0, 0, 0, false
	f.refiner.place(rough, roughMetres, roughRadians)
}

// Move takes a reading of the odometry. One that is out of order is ignored.
func (f *Filter) Move(reading topic.Odometry) { f.odometer.add(reading, f.refiner.Calibration) }

// See takes a scan. One that is out of order is ignored.
func (f *Filter) See(scan topic.Scan) {
	if f.seen && scan.Tick <= f.tick {
		return
	}
	now := f.reckon(scan.Tick)
	if len(f.cloud.poses) == 0 && f.seen {
		f.redraw()
	}
	if f.seen {
		moved := between(f.reckon(f.tick), now)
		f.cloud.move(moved)
		f.refiner.move(moved)
		f.rough = motion.Compose(f.rough, moved.Pose)
	}
	f.seen, f.tick = true, scan.Tick
	f.points = unskew(f.points[:0], scan, func(tick topic.Tick) grid.Pose { return motion.Between(now.pose, f.reckon(tick).pose) })
	f.matched = thin(f.matched[:0], f.points, max(refinePoints, f.options.Beams))
	f.beams = thin(f.beams[:0], f.matched, f.options.Beams)

	if f.state != Found && f.scans%searchScans == 0 {
		f.search()
	}
	f.fit = 0
	if len(f.matched) >= fewestPoints {
		f.follow()
		f.fit = f.measureFit()
	}
	f.judge()
}

func (f *Filter) reckon(tick topic.Tick) reckoning { return f.odometer.at(tick, f.refiner.Calibration) }

// search spreads the particles widely, and lets them gather on the one scan. Where
// the scan cannot tell, as along a corridor, they stay spread about the rough pose.
func (f *Filter) search() {
	f.cloud.scatter(f.rough, searchParticles, roughMetres, roughRadians)
	f.refiner.place(f.rough, roughMetres, roughRadians)
	if len(f.matched) < fewestPoints {
		return
	}
	for range 3 {
		f.cloud.weigh(f.tables, f.beams)
		f.cloud.resample(searchParticles)
		f.cloud.move(travel{seconds: 0.5})
	}
	// A first step from a wrong heading could throw the refiner far along a corridor.
	// It takes all but the place along it, where the particles may gather by chance.
	best := f.cloud.weigh(f.tables, f.beams)
	best.Point = best.ToWorld(grid.Point{X: motion.Between(best, f.rough).X})
	f.refiner.place(best, roughMetres, roughRadians)
}

func (f *Filter) follow() {
	best := f.cloud.weigh(f.tables, f.beams)
	f.cloud.resample(f.options.Particles)
	mismatch := func(pose grid.Pose) float64 { return f.tables.mismatch(pose, f.matched) / float64(len(f.matched)) }
	// The mean is steadier than the best particle, unless the cloud has split in two.
	answer := f.cloud.mean(best)
	if mismatch(best) < mismatch(answer)-overrule {
		answer = best
	}
	if f.refiner.correct(f.tables, f.matched); mismatch(answer) < mismatch(f.refiner.pose)-overrule {
		f.refiner.place(answer, roughMetres, roughRadians)
		f.refiner.correct(f.tables, f.matched)
	}
	// One particle keeps the refiner's pose, so that the cloud cannot stray for good.
	f.cloud.poses[0] = f.refiner.pose
}

func (f *Filter) measureFit() float64 {
	fitting, limit := 0, float64(cost(max(onWall, 1.5*f.tables.Field.Resolution())))*costUnit
	for i := range f.matched {
		if f.tables.mismatch(f.refiner.pose, f.matched[i:i+1]) <= limit {
			fitting++
		}
	}
	return float64(fitting) / float64(len(f.matched))
}

func (f *Filter) judge() {
	if f.fit >= lostFit {
		f.fitted = f.tick
	}
	if f.state == Found {
		if f.tick-f.fitted >= lostAfter {
			f.state, f.rough, f.scans, f.fitting = Lost, f.refiner.pose, 0, 0
		}
		return
	}
	f.scans, f.fitting = f.scans+1, f.fitting+1
	if f.fit < foundFit || !f.tables.onFloor(f.refiner.pose.Point) {
		f.fitting = 0
	}
	if f.fitting >= foundScans {
		f.state = Found
	} else if f.scans >= 2*searchScans {
		f.state = Lost
	}
}

// Estimate returns the car's state at a tick near the last readings. A later tick
// gives a prediction, at the last speed and yaw rate.
func (f *Filter) Estimate(tick topic.Tick) Estimate {
	now, pose := f.reckon(tick), f.refiner.pose
	if f.seen {
		pose = motion.Compose(pose, motion.Between(f.reckon(f.tick).pose, now.pose))
	}
	_, spread := f.refiner.vaguest()
	return Estimate{pose, now.speed, now.yawRate, now.slip, spread, f.fit, f.state, f.refiner.Calibration}
}

// Points returns the returns of the last scan in the map's frame, in the scan's
// order, with the car's movement during the scan taken out.
func (f *Filter) Points() []grid.Point {
	points, ahead := make([]grid.Point, len(f.points)), grid.Direction(f.refiner.pose.Yaw)
	for i, p := range f.points {
		points[i] = p.Rotate(ahead).Add(f.refiner.pose.Point)
	}
	return points
}
