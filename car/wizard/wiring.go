package wizard

import (
	"fmt"

	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/tomlfile"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/topic"
)

// middle is where every probe starts, and the neutral of most ESCs.
const middle gpio.Micros = 1500

// Begin returns the first question for a car whose tables are valid, or zero.
func Begin(present Tables, o Options) Question {
	d := Draft{Tables: present, options: o}
	return d.ask("lift", "Lift the car",
		"Put the car on a stand, with every wheel off the ground and clear of fingers and wires. "+
			"Then switch the motor on. Nothing moves unless you hold the control.",
		on("lifted", "The wheels are off the ground", d.chooseKit))
}

func (d Draft) chooseKit() Question {
	var choices []choice
	if d.wired() {
		choices = append(choices, on("keep", "Keep the present wiring", d.checkOutputs).explained(d.wiring()))
	}
	for _, k := range kit.All() {
		choices = append(choices, onValue(k.Name, k.Title, func(float64) (Question, error) { return d.useKit(k.Name) }).explained(k.Wiring))
	}
	return d.ask("kit", "Choose the kit", "This says where the steering and the motor are plugged in.", choices...)
}

func (d Draft) wiring() string {
	text := fmt.Sprintf("Motor: %v", d.Throttle.Kind)
	if !d.Throttle.Output.IsZero() {
		text += fmt.Sprintf(" on %v", d.Throttle.Output)
	}
	if !d.Throttle.Steers() {
		text = fmt.Sprintf("Servo on %v. %s", d.Steering.Output, text)
	}
	return text
}

func (d Draft) useKit(name string) (Question, error) {
	text, err := kit.Config(name, "car")
	if err != nil {
		return Question{}, err
	}
	var file struct {
		Name string `toml:"name"`
		Tables
	}
	if _, err := tomlfile.Decode(text, &file); err != nil {
		return Question{}, err
	}
	d.Kit, d.Steering, d.Throttle = name, file.Steering, file.Throttle
	return d.checkOutputs(), nil
}

func (d Draft) checkOutputs() Question {
	if d.Throttle.Steers() {
		return d.startMotors()
	}
	choices := []choice{on("steers", "The front wheels turn", d.findCentre)}
	if !d.Throttle.Output.IsZero() {
		choices = append(choices, on("swap", "The motor runs or beeps, or nothing moves", d.swapOutputs).
			explained(fmt.Sprintf("Try %v as the steering instead", d.Throttle.Output)))
	}
	const wiggle = 120 // enough to see, and little if this is the motor
	return d.ask("outputs", "Find the steering",
		fmt.Sprintf("Hold the control for two seconds to wiggle %v. What happens?", d.Steering.Output), choices...).
		trying(topic.Steering, hold(middle+wiggle, 0.5), hold(middle-wiggle, 0.8), hold(middle+wiggle, 0.8), hold(middle, 0))
}

// swapOutputs also takes back what was confirmed of the motor, since it was not the motor.
func (d Draft) swapOutputs() Question {
	d.Steering.Output, d.Throttle.Output = d.Throttle.Output, d.Steering.Output
	if m := &d.Throttle; m.Kind == motor.HBridge {
		m.Unconfirmed = true
	} else if m.NeutralUS != 0 {
		m.NeutralUS, m.UnconfirmedNeutralUS = 0, m.NeutralUS
	}
	return d.checkOutputs()
}
