package main

import (
	"context"
	"errors"

	"github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/laptop"
	"github.com/carctl/carctl/node"
)

type joinCommand struct {
	Arguments []string `arg:"" optional:"" name:"car-or-pilot" help:"The car's NAME, or the HOST:PORT of its page; by default, the one paired car on the network. A .py or .js file is a pilot to offer it."`
	Name      string   `placeholder:"NAME" help:"What the car calls this machine. Default: the machine's name."`
	Python    string   `placeholder:"PROGRAM" help:"The interpreter for .py files. Default: CARCTL_PYTHON, or else python3."`
}

func (j joinCommand) split() (cars []string, pilots []pilotName) {
	for _, argument := range j.Arguments {
		if script.Is(argument) {
			pilots = append(pilots, pilotName(argument))
		} else {
			cars = append(cars, argument)
		}
	}
	return cars, pilots
}

func (j joinCommand) Validate() (err error) {
	cars, pilots := j.split()
	if len(cars) > 1 {
		return errors.New("name one car; a pilot's file ends in .py or .js")
	}
	for _, pilot := range pilots {
		err = errors.Join(err, pilot.Validate())
	}
	return err
}

func (j joinCommand) Run(ctx context.Context) error {
	o := laptop.Options{Identity: node.Identity{Name: j.Name, Version: release()}}
	cars, pilots := j.split()
	if len(cars) > 0 {
		o.Car = cars[0]
	}
	for _, file := range pilots {
		pilot, err := file.open(ctx, script.Options{Python: j.Python})
		if err != nil {
			return err
		}
		o.Pilots = append(o.Pilots, pilot)
	}
	return laptop.Join(ctx, o)
}
