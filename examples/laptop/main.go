// Laptop joins a car and offers it a pilot that the car does not have. Choose "middle" in the car's page.
//
//	carctl sim --cluster
//	go run ./examples/laptop 127.0.0.1:8080
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"math"
	"os"
	"os/signal"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/laptop"
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := laptop.Join(ctx, laptop.Options{Car: flag.Arg(0), Pilots: []autonomy.Definition{middle}})
	if stop(); err != nil {
		log.Fatal(err)
	}
}

var middle = autonomy.Definition{
	Name:    "middle",
	Summary: "Turns towards the side with more room.",
	Needs:   autonomy.Lidar,
	Params:  []autonomy.Param{{Name: "speed", Help: "The same everywhere", Unit: "m/s", Min: 0.5, Max: 2, Default: 1}},
	New:     func(autonomy.Setup) (autonomy.Pilot, error) { return pilot{}, nil },
}

type pilot struct{}

func (pilot) Drive(in autonomy.Input) (autonomy.Command, error) {
	const sight = 3 // m
	var room, turn float64
	for i, distance := range in.Scan.Ranges {
		if angle := in.Scan.AngleMin + float64(i)*in.Scan.AngleStep; math.Abs(angle) < math.Pi/2 {
			open := min(float64(distance), sight)
			if distance == 0 { // nothing came back
				open = sight
			}
			room, turn = room+open*open, turn+open*open*angle
		}
	}
	if room == 0 {
		return autonomy.Command{}, errors.New("it sees nothing ahead")
	}
	return autonomy.Command{Speed: in.Params["speed"], Steer: turn / room}, nil
}
