package wizard

import (
	"fmt"
	"math"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/internal/tomlfile"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

var sensorTitles = []struct {
	kind  topic.Sensor
	title string
}{
	{topic.Camera, "camera"}, {topic.Lidar, "lidar"}, {topic.Sonar, "sonar"},
	{topic.Encoder, "wheel encoder"}, {topic.Gyro, "gyro"}, {topic.BatteryMonitor, "battery monitor"},
}

// sensorsTable is the part of car.toml that a [sensor.Found] sets.
type sensorsTable struct {
	Sensors sensor.Config `toml:"sensors,omitempty"`
}

func (d Draft) withSensorKeys(values map[string]any) (Draft, error) {
	text, err := toml.Marshal(sensorsTable{d.Sensors})
	if err == nil {
		text, err = tomlfile.SetAll(text, values)
	}
	var table sensorsTable
	if err == nil {
		_, err = tomlfile.Decode(text, &table)
	}
	d.Sensors = table.Sensors
	return d, err
}

func (d Draft) findSensors() Question { return d.chooseSensors(d.options.Detect(d.Tables)) }

func (d Draft) chooseSensors(spare []sensor.Found) Question {
	var choices []choice
	for _, s := range sensorTitles {
		if d.Sensors.Has(s.kind) {
			off := onValue("off-"+string(s.kind), "Turn off the "+s.title, func(float64) (Question, error) { return d.turnOff(s.kind, spare) })
			off.Sensor = s.kind
			choices = append(choices, off)
			continue
		}
		for i, found := range spare {
			if found.Sensor == s.kind {
				turnOn := func(float64) (Question, error) { return d.turnOn(found.Settings, spare) }
				choices = append(choices, onValue(fmt.Sprint("on-", s.kind, "-", i), "Turn on the "+s.title, turnOn).explained(found.Description))
			}
		}
	}
	text := "Each sensor that is on shows what it reads."
	if len(choices) == 0 {
		text = "No sensor was found. The car drives without any."
	}
	const undetectable = "It cannot be detected, so you name its pins"
	if !d.Sensors.Has(topic.Sonar) {
		choices = append(choices, on("sonar", "Add an HC-SR04 sonar", func() Question { return d.addSonar(spare) }).explained(undetectable))
	}
	if !d.Sensors.Has(topic.Encoder) {
		choices = append(choices, on("encoder", "Add a wheel encoder", func() Question { return d.addEncoder(spare) }).explained(undetectable))
	}
	return d.ask("sensors", "Sensors", text,
		slices.Concat([]choice{on("done", "Continue", d.review)}, choices, []choice{on("again", "Look again", d.findSensors)})...)
}

func (d Draft) turnOn(settings map[string]any, spare []sensor.Found) (Question, error) {
	next, err := d.withSensorKeys(settings)
	return next.chooseSensors(spare), err
}

// turnOff keeps the sensor's table as the way to turn it on again.
func (d Draft) turnOff(kind topic.Sensor, spare []sensor.Found) (Question, error) {
	next, err := d.withSensorKeys(map[string]any{"sensors." + string(kind): nil})
	if err != nil {
		return Question{}, err
	}
	if !slices.ContainsFunc(spare, func(f sensor.Found) bool { return f.Sensor == kind }) {
		was := sensor.Found{Sensor: kind, Description: "As it was"}
		was.Settings, err = tomlfile.Changes(sensorsTable{next.Sensors}, sensorsTable{d.Sensors})
		spare = append(slices.Clip(spare), was)
	}
	return next.chooseSensors(spare), err
}

func (d Draft) addSonar(spare []sensor.Found) Question {
	return d.askPin("the sonar's TRIG wire", 23, func(trigger string) (Question, error) {
		return d.askPin("its ECHO wire, through a divider from 5 V to 3.3 V,", 24, func(echo string) (Question, error) {
			return d.turnOn(map[string]any{"sensors.sonar.trigger": trigger, "sensors.sonar.echo": echo}, spare)
		}), nil
	})
}

func (d Draft) addEncoder(spare []sensor.Found) Question {
	return d.askPin("the encoder's signal wire", 17, func(pin string) (Question, error) {
		q := d.ask("sensors", "How far is a pulse?", "Divide the distance round a tyre by the pulses that the encoder gives for one turn of that wheel.",
			onValue("set", "Use this distance", func(mm float64) (Question, error) {
				return d.turnOn(map[string]any{"sensors.encoder.pin": pin, "sensors.encoder.metres_per_pulse": math.Round(mm*10) / 1e4}, spare)
			}))
		q.Step.Dial = &topic.Dial{Value: 10, Min: 0.5, Max: 250, Step: 0.5, Unit: "mm"}
		return q, nil
	})
}

func (d Draft) askPin(wire string, usual float64, then func(address string) (Question, error)) Question {
	q := d.ask("sensors", "Which pin?", "Give the GPIO number that "+wire+" is on. That is not its place on the header.",
		onValue("set", "Use this pin", func(pin float64) (Question, error) { return then(fmt.Sprintf("gpio:%.0f", pin)) }))
	q.Step.Dial = &topic.Dial{Value: usual, Min: 2, Max: 27, Step: 1}
	return q
}
