package localise

import (
	"slices"

	"github.com/carctl/carctl/internal/checkpoint"
	"github.com/carctl/carctl/internal/grid"
)

// longestSweep is the ms of odometry, before the last scan, that the next can need.
const longestSweep = 200

// Checkpoint returns, in about 1.5 kB, what another filter on the same map needs
// to carry on from this one. The particles are left out, and drawn afresh.
func (f *Filter) Checkpoint() []byte { return checkpoint.Save(f.Pass) }

// Restore takes a [Filter.Checkpoint]. After an error, make a new filter.
func (f *Filter) Restore(data []byte) error { return checkpoint.Restore(data, f.Pass) }

// Pass lists the filter in a larger checkpoint.
func (f *Filter) Pass(c *checkpoint.Codec) {
	checkpoint.Counts(c, &f.state)
	checkpoint.Counts(c, &f.scans, &f.fitting)
	checkpoint.Flags(c, &f.seen)
	checkpoint.Floats(c, &f.tick, &f.fitted)
	checkpoint.Floats(c, &f.fit, &f.refiner.Scale, &f.refiner.YawBias, &f.refiner.Compliance)
	grid.PassPose(c, &f.rough)
	grid.PassPose(c, &f.refiner.pose)
	covariance := f.refiner.covariance.RawMatrix().Data
	for i := range covariance {
		checkpoint.Floats(c, &covariance[i])
	}
	history := f.odometer.history
	history = history[max(slices.IndexFunc(history, func(r reckoning) bool { return r.tick > f.tick-longestSweep })-1, 0):]
	checkpoint.Slice(c, &history, func(c *checkpoint.Codec, r *reckoning) {
		checkpoint.Floats(c, &r.tick)
		grid.PassPose(c, &r.pose)
		checkpoint.Floats(c, &r.speed, &r.yawRate, &r.accel, &r.sideways, &r.slip, &r.swept)
	})
	if c.Restoring() {
		f.odometer.history, f.cloud.poses = history, f.cloud.poses[:0]
	}
}

// redraw makes the particles that a checkpoint left out.
func (f *Filter) redraw() {
	const radians = 0.02
	_, metres := f.refiner.vaguest()
	f.cloud.scatter(f.refiner.pose, f.options.Particles, min(metres, roughMetres), radians)
}
