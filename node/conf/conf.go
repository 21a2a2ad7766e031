// Package conf reads the configuration that people write for verticles, in JSON
// or TOML. Keys keep their letter case, since the verticles choose them.
package conf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/internal/tomlfile"
)

// Limits of one file.
const (
	MaxBytes   = 1 << 20
	maxNesting = 100
)

// Values is a configuration. It holds only what JSON can.
type Values map[string]any

// Is reports whether a file's name ends in .json or .toml.
func Is(path string) bool { return has(path, ".json") || has(path, ".toml") }

func has(path, extension string) bool { return strings.EqualFold(filepath.Ext(path), extension) }

// Read reads a file. An empty path gives no values.
func Read(path string) (Values, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(path, file)
}

// Parse reads JSON if the name ends in .json or the text starts with a brace,
// and otherwise TOML. An error starts with the name, and the line if it has one.
func Parse(name string, r io.Reader) (Values, error) {
	text, err := tomlfile.ReadText(r, MaxBytes)
	if errors.Is(err, tomlfile.ErrTooLong) {
		return nil, fmt.Errorf("%s is over %d MiB; keep large data in a file of its own", name, MaxBytes>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	parse := parseTOML
	if has(name, ".json") || bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		parse = parseJSON
	}
	values, line, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, line, err)
	}
	if err := check("", map[string]any(values), 0); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return values, nil
}

func parseTOML(text []byte) (values Values, line int, err error) {
	values, line = Values{}, 1
	if err = toml.Unmarshal(text, &values); err == nil {
		return values, 0, nil
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = bad.Position()
	}
	return nil, line, fmt.Errorf(`%s; TOML has each key once, as key = value, with text in straight quotes ("…") and / in paths`, strings.TrimPrefix(err.Error(), "toml: "))
}

func check(key string, value any, depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if err := check(key, inner, depth+1); err != nil {
				return err
			}
		}
	case []any:
		for _, inner := range value {
			if err := check(key, inner, depth+1); err != nil {
				return err
			}
		}
	case float64:
		if _, err := json.Marshal(value); err != nil {
			return fmt.Errorf("%s is %v, which no verticle can be given; write a finite number", key, value)
		}
	}
	return nil
}

// With returns v with other values laid over it, table by table.
func (v Values) With(over Values) Values {
	merged := Values{}
	maps.Copy(merged, v)
	for key, value := range over {
		below, _ := merged[key].(map[string]any)
		if above, ok := value.(map[string]any); ok {
			value = map[string]any(Values(below).With(above))
		}
		merged[key] = value
	}
	return merged
}
