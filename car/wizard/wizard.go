// Package wizard is the questions of a calibration, and what follows from each
// answer. It does no I/O. A [Question] never changes, so going back is showing an earlier one.
package wizard

import (
	"fmt"
	"slices"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/servo"
	"github.com/carctl/carctl/topic"
)

// Tables are the parts of car.toml that a calibration sets.
type Tables struct {
	Steering servo.Config  `toml:"steering,omitempty"`
	Throttle motor.Config  `toml:"throttle"`
	Sensors  sensor.Config `toml:"sensors,omitempty"`
}

// wired reports whether the tables name any outputs. The zero value does not.
func (t Tables) wired() bool { return t.Throttle.Kind != motor.Kind{} }

// Options say what kind of car is being calibrated.
type Options struct {
	// Detect looks for the sensors that the tables lack.
	Detect func(Tables) []sensor.Found
	// Saves is false for a car that has no file.
	Saves bool
}

// Draft is what the answers so far amount to.
type Draft struct {
	Tables
	// Kit names the kit that was chosen, if one was.
	Kit string

	options Options
}

// Question is a step, with the draft that leads to it.
type Question struct {
	Step  topic.Step
	Draft Draft
	// Done marks the end: there is no step, and the draft is to be saved.
	Done bool

	choices []choice
}

type choice struct {
	topic.Choice
	then func(value float64) (Question, error)
}

// Live reports whether the question runs an output or a sensor, and so needs its draft in effect.
func (q Question) Live() bool { return q.Step.Trial != nil || q.Step.Name == "sensors" }

// Answer returns the question that follows from a choice and the dial's value.
func (q Question) Answer(id string, value float64) (Question, error) {
	i := slices.IndexFunc(q.choices, func(c choice) bool { return c.ID == id })
	if i < 0 {
		return Question{}, fmt.Errorf("%.40q is not one of this step's choices", id)
	}
	if dial := q.Step.Dial; dial != nil && !(value >= dial.Min && value <= dial.Max) {
		return Question{}, fmt.Errorf("the value is %v, and must be from %v to %v %s", value, dial.Min, dial.Max, dial.Unit)
	}
	return q.choices[i].then(value)
}

// order lists the names of the steps. Not every car is asked all of them.
var order = []string{
	"lift", "kit", "outputs", "centre", "left", "right",
	"neutral", "longer", "shorter", "kind", "direction", "limit", "sensors", "save",
}

func (d Draft) ask(name, title, text string, choices ...choice) Question {
	progress := float64(slices.Index(order, name)) / float64(len(order)-1)
	q := Question{Step: topic.Step{Name: name, Title: title, Text: text, Progress: progress}, Draft: d, choices: choices}
	for _, c := range choices {
		q.Step.Choices = append(q.Step.Choices, c.Choice)
	}
	return q
}

// onValue is a choice that takes the dial's value, and may refuse it.
func onValue(id, label string, then func(value float64) (Question, error)) choice {
	return choice{topic.Choice{ID: id, Label: label}, then}
}

func on(id, label string, then func() Question) choice {
	return onValue(id, label, func(float64) (Question, error) { return then(), nil })
}

func (c choice) explained(detail string) choice {
	c.Detail = detail
	return c
}

func (q Question) trying(output topic.Part, moves ...topic.Move) Question {
	q.Step.Trial = &topic.Trial{Output: output, Moves: moves}
	return q
}

// setting gives a question a dial that is the pulse on an output.
func (q Question) setting(output topic.Part, start, low, high gpio.Micros) Question {
	low, high = possible(low), possible(high)
	q.Step.Dial = &topic.Dial{Value: float64(max(low, min(start, high))), Min: float64(low), Max: float64(high), Step: 5, Unit: "µs"}
	return q.trying(output, topic.Move{PerUnit: 1})
}

func possible(width gpio.Micros) gpio.Micros { return max(gpio.MinPulse, min(width, gpio.MaxPulse)) }

func hold(width gpio.Micros, seconds float64) topic.Move {
	return topic.Move{PulseUS: float64(possible(width)), Seconds: seconds}
}
