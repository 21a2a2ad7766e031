package speedcurve

import (
	"github.com/carctl/carctl/autonomy/slam"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

// baseline is the ms over which a speed is taken: a whole turn of a slow lidar.
const baseline = 100

// scanSpeed measures speed by matching scans. It is told nothing of the
// throttle, which would only lead it back to the old curve.
type scanSpeed struct {
	mapper slam.Mapper
	tick   topic.Tick // of pose; 0 before the first scan
	pose   grid.Pose
}

// feed returns a speed and its time, if this scan completes one.
func (s *scanSpeed) feed(scan topic.Scan, body topic.Chassis) (at topic.Tick, speed float64, measured bool) {
	s.mapper.Body = body
	if err := s.mapper.AddScan(scan); err != nil {
		*s = scanSpeed{} // the guide reports a lasting silence
		return 0, 0, false
	}
	if scan.Tick-s.tick < baseline {
		return 0, 0, false
	}
	then, from := s.tick, s.pose
	s.tick, s.pose = scan.Tick, s.mapper.Pose()
	return (then + s.tick) / 2, motion.Between(from, s.pose).X / seconds(s.tick-then), then != 0
}
