package car

import (
	"path/filepath"
	"slices"
	"strings"

	pilotscript "github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/sim"
)

// maxScripts bounds the scripts of one car, of both kinds together.
const maxScripts = 16

// ScriptsConfig is the [scripts] table of car.toml. Its paths start from that file's folder.
type ScriptsConfig struct {
	Verticles []string `toml:"verticles,omitempty"`
	Pilots    []string `toml:"pilots,omitempty"`
	// Conf is a JSON or TOML file of config for the verticles.
	Conf string `toml:"conf,omitempty"`
	// Python is the interpreter: a path, or a name to look for in PATH.
	Python string `toml:"python,omitempty"`
}

// validateScripts leaves each script's own faults to the page, so that none keeps the car from arming.
func (c Config) validateScripts() error {
	if n := len(c.Scripts.Verticles) + len(c.Scripts.Pilots); n > maxScripts {
		return gpio.BadKey("scripts", "lists %d scripts, and may list %d; let one script deploy others", n, maxScripts)
	}
	return nil
}

func (s ScriptsConfig) hasPilot(name string) bool {
	return slices.ContainsFunc(s.Pilots, func(file string) bool { return pilotName(file) == name })
}

func pilotName(file string) string { return pilotscript.Name(beside("", file)) }

// beside finds a file that a car.toml names, with either kind of slash.
func beside(config, file string) string {
	file = filepath.FromSlash(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/"))
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(filepath.Dir(config), file)
}

// interpreter returns the Python of the car.toml at a path.
func (s ScriptsConfig) interpreter(config string) string {
	if !strings.ContainsAny(s.Python, `/\`) {
		return s.Python
	}
	absolute, _ := filepath.Abs(beside(config, s.Python)) // else ./python would be looked for in PATH
	return absolute
}

// ScriptsOptions give scripts to a car that has no car.toml of its own.
type ScriptsOptions struct {
	Config ScriptsConfig
	// From is the car.toml that lists them.
	From string
}

// SimulatedScripts returns the scripts of what [SimulatedCar] takes. An interpreter, if given, replaces the file's.
func SimulatedScripts(nameOrPath, python string) (ScriptsOptions, error) {
	if _, unknown := sim.CarNamed(nameOrPath); unknown == nil {
		return ScriptsOptions{}, nil
	}
	c, err := Load(nameOrPath)
	if strings.ContainsAny(python, `/\`) {
		python, _ = filepath.Abs(python) // it starts from here, not from car.toml
	}
	if python != "" {
		c.Scripts.Python = python
	}
	return ScriptsOptions{c.Scripts, nameOrPath}, err
}

// ListPilot checks that a script loads as a pilot, and lists it in a car.toml in
// place of any of the same name. Its path starts from that file's folder.
func ListPilot(config, file string) error {
	c, err := Load(config)
	if err != nil {
		return err
	}
	if _, err := pilotscript.Load(beside(config, file), pilotscript.Options{Python: c.Scripts.interpreter(config)}); err != nil {
		return err
	}
	others := slices.DeleteFunc(c.Scripts.Pilots, func(listed string) bool { return pilotName(listed) == pilotName(file) })
	_, err = edit(config, map[string]any{"scripts.pilots": append(others, file)})
	return err
}
