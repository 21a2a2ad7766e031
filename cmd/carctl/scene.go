package main

import (
	"time"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/race"
	"github.com/carctl/carctl/sim"
)

// worldFlags choose what is simulated.
type worldFlags struct {
	Track      string        `default:"meadow" placeholder:"TRACK" help:"meadow (the default), harbour, ribbon, or a ROS map's YAML file."`
	Car        string        `default:"hobby" placeholder:"CAR" help:"hobby (the default), f1tenth, or a car.toml."`
	Fault      faultNames    `placeholder:"FAULT" help:"link-loss, delay[=MS], dropout[=SENSOR], slippery, flat-battery or under-voltage. May be repeated."`
	FaultAfter time.Duration `default:"3s" placeholder:"TIME" help:"How long after the car first moves the faults begin. Default: ${default}."`
	Python     string        `placeholder:"PROGRAM" help:"The interpreter for .py files. Default: CARCTL_PYTHON, or else python3."`
}

// faultNames are --fault flags, checked as usage.
type faultNames []string

func (f faultNames) Validate() error {
	_, err := sim.ParseFaults(f)
	return err
}

// scene is what [worldFlags] name.
type scene struct {
	hardware sim.Car
	pilots   car.PilotsConfig
	track    *sim.Track
	mishap   *race.Mishap // nil without faults
}

func (w worldFlags) load() (s scene, err error) {
	if s.hardware, s.pilots, err = car.SimulatedCar(w.Car); err != nil {
		return s, err
	}
	if len(w.Fault) > 0 {
		s.mishap = &race.Mishap{After: w.FaultAfter}
		if s.mishap.Faults, err = sim.ParseFaults(w.Fault); err != nil {
			return s, err
		}
		if err := s.hardware.CheckFaults(s.mishap.Faults); err != nil {
			return s, err
		}
	}
	s.track, err = sim.LoadTrack(w.Track)
	return s, err
}
