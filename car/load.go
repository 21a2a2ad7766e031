package car

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/internal/tomlfile"
)

// MaxConfigBytes is the most that a car.toml may hold.
const MaxConfigBytes = 256 << 10

// Load reads a car.toml. An error in it starts with the file's name and line.
func Load(path string) (Config, error) {
	text, err := readText(path)
	if err != nil {
		return Config{}, err
	}
	return Parse(path, text)
}

// Parse is [Load] for text in hand. The name is for its errors.
func Parse(name string, text []byte) (Config, error) {
	var c Config
	document, err := tomlfile.Decode(text, &c)
	if err == nil {
		if bad, ok := errors.AsType[*gpio.ConfigError](c.Validate()); ok {
			err = document.Blame(bad.Key, bad.Message)
		}
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s:%w", name, err)
	}
	return c, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxConfigBytes+1))
	if len(text) > MaxConfigBytes {
		return nil, fmt.Errorf("%s is over %d KiB, so it is no car.toml", path, MaxConfigBytes>>10)
	}
	return text, err
}

// Edit sets keys, such as "steering.trim_us", in a car.toml, and leaves the rest
// as the owner wrote it. The file is replaced atomically, and only by a valid one.
func Edit(path string, values map[string]any) (Config, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Config{}, err
	}
	text, err := readText(path)
	if err != nil {
		return Config{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if text, err = tomlfile.Set(text, key, values[key]); err != nil {
			return Config{}, fmt.Errorf("%s:%w", path, err)
		}
	}
	c, err := Parse(path, text)
	if err != nil {
		return Config{}, err
	}
	return c, maybe.WriteFile(path, text, 0o644) // an existing file keeps its permissions
}
