package wizard

import (
	"fmt"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

const (
	// centreReach covers a PCA9685 whose clock is 15% off, and a servo horn that is a tooth out.
	centreReach = 400
	endReach    = 700
	leastTravel = 50
	buzzing     = " Back off if the servo buzzes: it is pushing against a stop."
)

func (d Draft) findCentre() Question {
	old := d.Steering.Pulse(0)
	return d.ask("centre", "Centre the steering", "Adjust until the front wheels point straight ahead.",
		onValue("set", "They are straight", func(us float64) (Question, error) { return d.findLeft(gpio.Micros(us)), nil })).
		setting(topic.Steering, old, min(old, middle-centreReach), max(old, middle+centreReach))
}

func (d Draft) findLeft(centre gpio.Micros) Question {
	return d.ask("left", "Full left", "Adjust, up or down, until the wheels are turned fully to the car's own left."+buzzing,
		onValue("set", "That is full left", func(us float64) (Question, error) {
			left := gpio.Micros(us)
			if distance(left, centre) < leastTravel {
				return Question{}, fmt.Errorf("that is almost the centre (%v µs); turn the wheels further", centre)
			}
			return d.findRight(centre, left), nil
		})).
		setting(topic.Steering, centre+d.Steering.LeftUS-d.Steering.CenterUS, centre-endReach, centre+endReach)
}

func (d Draft) findRight(centre, left gpio.Micros) Question {
	low, high := centre+leastTravel, centre+endReach
	if left > centre {
		low, high = centre-endReach, centre-leastTravel
	}
	return d.ask("right", "Full right", "Adjust until the wheels are turned fully to the car's own right."+buzzing,
		onValue("set", "That is full right", func(us float64) (Question, error) {
			next := d
			next.Steering.LeftUS, next.Steering.CenterUS, next.Steering.RightUS, next.Steering.TrimUS = left, centre, gpio.Micros(us), 0
			return next.startMotors(), nil
		})).
		setting(topic.Steering, 2*centre-left, low, high)
}

func distance(a, b gpio.Micros) gpio.Micros { return max(a-b, b-a) }
