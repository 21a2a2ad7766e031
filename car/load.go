package car

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/tomlfile"
)

// maxConfigBytes is the most that a car.toml may hold.
const maxConfigBytes = 256 << 10

const fileName = "car.toml"

// ErrNoConfig is the problem of a car whose car.toml does not exist.
var ErrNoConfig = errors.New("this car has no settings yet")

// Load reads a car.toml. An error in it starts with the file's name and line.
func Load(path string) (Config, error) {
	text, err := ReadText(path)
	if err != nil {
		return Config{}, err
	}
	return Parse(path, text)
}

// LoadOrExplain is [Load] for a car that comes up whatever state its file is in.
// Beside a problem it returns the names that the car answers to: those that can
// be made out, or else the one given.
func LoadOrExplain(path, name string) (c Config, problem error) {
	text, problem := ReadText(path)
	if errors.Is(problem, fs.ErrNotExist) {
		problem = fmt.Errorf("%w (%s does not exist): calibrate it in its page, or with `carctl calibrate`", ErrNoConfig, path)
	} else if problem == nil {
		if c, problem = Parse(path, text); problem == nil {
			return c, nil
		}
	}
	if firstTable := tableStart.FindIndex(text); firstTable != nil {
		text = text[:firstTable[0]]
	}
	if toml.Unmarshal(text, &c) != nil || c.validateNames() != nil {
		return Config{Name: name}, problem
	}
	return Config{Name: c.Name, Hosts: c.Hosts}, problem
}

var tableStart = regexp.MustCompile(`(?m)^\s*\[`)

// Parse is [Load] for text in hand. The name is for its errors.
func Parse(name string, text []byte) (Config, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return Config{}, fmt.Errorf("%s:1: the file is empty: calibrate the car in its page, or with `carctl calibrate`", name)
	}
	var c Config
	document, err := tomlfile.Decode(text, &c)
	if err == nil {
		err = c.Validate()
	}
	if bad, ok := errors.AsType[*gpio.ConfigError](err); ok {
		err = document.Blame(bad.Key, bad.Message)
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s:%w", name, err)
	}
	return c, nil
}

// ReadText reads a file of settings as UTF-8, however an editor has saved it.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := tomlfile.ReadText(file, maxConfigBytes)
	if errors.Is(err, tomlfile.ErrTooLong) {
		return nil, fmt.Errorf("%s is over %d KiB, so it is no car's settings", path, maxConfigBytes>>10)
	}
	return text, err
}
