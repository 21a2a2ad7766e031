package car

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/servo"
	"github.com/carctl/carctl/topic"
)

// Config is car.toml.
type Config struct {
	// Name is shown in the page, which also answers at NAME.local.
	Name string `toml:"name"`
	// Hosts lists other host names that the page answers to.
	Hosts    []string      `toml:"hosts,omitempty"`
	Steering servo.Config  `toml:"steering,omitempty"`
	Throttle motor.Config  `toml:"throttle"`
	Chassis  topic.Chassis `toml:"chassis,omitempty"`
	Sensors  SensorsConfig `toml:"sensors,omitempty"`
	Pilots   PilotsConfig  `toml:"pilots,omitempty"`
	Scripts  ScriptsConfig `toml:"scripts,omitempty"`
	Offload  OffloadConfig `toml:"offload,omitempty"`
	Record   RecordConfig  `toml:"record,omitempty"`
}

const maxNameLength = 63

var hostName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)

// Validate reports the first key that is wrong, as a [*gpio.ConfigError].
func (c Config) Validate() error {
	if err := cmp.Or(c.validateNames(), within("throttle", c.Throttle.Validate())); err != nil {
		return err
	}
	if err := c.validateSteering(); err != nil {
		return err
	}
	return cmp.Or(within("sensors", c.Sensors.Validate(c.Outputs()...)), c.validateScripts(), c.validatePilots(), c.validateOffload(), c.validateRecord())
}

func (c Config) validateNames() error {
	if c.Name == "" || len(c.Name) > maxNameLength {
		return gpio.BadKey("name", `must have 1 to %d letters; write name = "buggy" on the first line`, maxNameLength)
	}
	for _, host := range c.Hosts {
		if !hostName.MatchString(host) {
			return gpio.BadKey("hosts", `has %q; write only the host name, such as "car.example.net", with no scheme or port`, host)
		}
	}
	return nil
}

func (c Config) validateSteering() error {
	if c.Throttle.Steers() {
		if c.Steering != (servo.Config{}) {
			return gpio.BadKey("steering", "is not used by a differential drive, whose motors steer; remove the table")
		}
		return nil
	}
	if err := c.Steering.Validate(); err != nil {
		return within("steering", err)
	}
	for _, write := range c.Throttle.Stop() {
		if write.Address.Overlaps(c.Steering.Output) {
			return gpio.BadKey("steering.output", "is %v, which [throttle] uses too; give each its own output", c.Steering.Output)
		}
	}
	return nil
}

// Stop returns the writes that stop the car. It silences the steering too while
// no neutral is confirmed, since that output may really be the motor.
func (c Config) Stop() gpio.Stop {
	stop := c.Throttle.Stop()
	if !c.Throttle.Confirmed() && !c.Throttle.Steers() {
		stop = append(stop, gpio.WriteOff(c.Steering.Output))
	}
	return stop
}

func within(table string, err error) error {
	if bad, ok := errors.AsType[*gpio.ConfigError](err); ok {
		return &gpio.ConfigError{Key: table + "." + bad.Key, Message: bad.Message}
	}
	return err
}
