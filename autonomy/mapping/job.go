package mapping

import (
	"errors"
	"time"

	"github.com/carctl/carctl/autonomy/slam"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	// Name is the name to deploy the [Verticle] under, by which a laptop knows its job.
	Name = "mapping"
	// about changes with the format of the readings and of the mapper's checkpoints.
	about = "1"
	// patience is long, since no command waits for a map.
	patience = 2 * time.Second
)

// Lend describes the scan matching, which this machine can do for a car.
func Lend() placement.Kind {
	return placement.NewKind(Name, about, func(_ *runtime.Context, body topic.Chassis) (placement.Job[readings, verdict], error) {
		return &job{slam.Mapper{Body: body}}, nil
	})
}

// job is the mapper. While a laptop does the matching, the car's is kept up to date by its checkpoints.
type job struct{ slam.Mapper }

// readings are a scan and the motion before it. With no scan, the map is settled.
type readings struct {
	Motion []movement
	Scan   *topic.Scan
}

type movement struct {
	topic.Odometry
	Estimated bool
}

type verdict struct{ Blind, Full bool }

func (j *job) Step(r readings) verdict {
	for _, m := range r.Motion {
		if m.Estimated {
			j.AddEstimate(m.Odometry)
		} else {
			j.AddOdometry(m.Odometry)
		}
	}
	if r.Scan == nil {
		j.Settle()
		return verdict{}
	}
	err := j.AddScan(*r.Scan)
	return verdict{Blind: errors.Is(err, slam.ErrBlind), Full: errors.Is(err, slam.ErrFull)}
}
