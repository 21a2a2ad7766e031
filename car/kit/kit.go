// Package kit holds a first car.toml for each well-known kit. None of them arms
// until its owner has calibrated the car.
package kit

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/carctl/carctl/internal/tomlfile"
)

//go:embed *.toml
var files embed.FS

// Kit describes one way to build a car.
type Kit struct {
	Name, Title, Wiring string
}

// All lists the kits.
func All() []Kit {
	return []Kit{
		{"pi-pwm", "Plain Pi PWM", "Servo on GPIO 12 (pin 32), ESC on GPIO 13 (pin 33)"},
		{"donkeycar", "Donkeycar", "PCA9685 board: ESC on channel 0, servo on channel 1"},
		{"piracer-pro", "PiRacer Pro", "Waveshare's board: servo on channel 0, ESC on channel 1"},
		{"piracer", "PiRacer", "Waveshare's board: servo on channel 0, and two geared motors"},
	}
}

// Names lists the names that [Config] takes.
func Names() []string {
	var names []string
	for _, k := range All() {
		names = append(names, k.Name)
	}
	return names
}

// Config returns a kit's car.toml, with comments, for a car of the given name.
func Config(kitName, carName string) ([]byte, error) {
	if !slices.Contains(Names(), kitName) {
		return nil, fmt.Errorf("%.40q is no kit; choose one of %s", kitName, strings.Join(Names(), ", "))
	}
	text, err := files.ReadFile(kitName + ".toml")
	if err != nil {
		return nil, err
	}
	return tomlfile.Set(text, "name", carName)
}
