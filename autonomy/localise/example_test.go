package localise_test

import (
	"errors"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/autonomy/localise"
)

// This pilot creeps along until it is 5 m from the map's origin.
func Example() {
	newPilot := func(setup autonomy.Setup) (autonomy.Pilot, error) {
		options := localise.Options{Wheelbase: setup.Chassis.Wheelbase, Seed: setup.Rand.Uint64()}
		filter := localise.New(localise.NewMap(setup.Map), autonomy.Pose{}, options)
		return autonomy.Func(func(in autonomy.Input) (autonomy.Command, error) {
			if in.Hint != nil {
				filter.Reset(*in.Hint)
			}
			for _, reading := range in.Odometry {
				filter.Move(reading)
			}
			filter.See(in.Scan)
			switch car := filter.Estimate(in.Tick); {
			case car.State == localise.Searching:
				return autonomy.Command{}, autonomy.ErrNotReady
			case car.State == localise.Lost:
				return autonomy.Command{}, errors.New("the scans do not fit the map")
			case car.Norm() < 5:
				return autonomy.Command{Speed: 0.5}, nil
			}
			return autonomy.Command{}, nil
		}), nil
	}
	autonomy.Register(autonomy.Definition{
		Name: "creep", Needs: autonomy.Lidar | autonomy.Odometry | autonomy.TrackMap, Follows: true, New: newPilot,
	})
}
