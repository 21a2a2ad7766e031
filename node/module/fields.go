package module

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carctl/carctl/node/conf"
	"github.com/carctl/carctl/node/script"
)

// table reads the keys of a manifest or a deployment file, in any letter case.
// The tables of one file share its first error.
type table struct {
	where  string // such as "modules[2]."
	values map[string]any
	err    *error
}

func newTable(where string, values map[string]any, err *error, known ...string) table {
	t := table{where, map[string]any{}, err}
	for _, written := range slices.Sorted(maps.Keys(values)) {
		key := strings.ToLower(strings.TrimSpace(written))
		if _, twice := t.values[key]; twice {
			t.fail(key, "is given twice; remove one")
		} else if !slices.Contains(known, key) && !slices.Contains(ignored, key) {
			t.fail(written, "is not a known key; correct it to one of %s", strings.Join(known, ", "))
		}
		t.values[key] = values[written]
	}
	return t
}

// ignored are keys for people and editors.
var ignored = []string{"description", "$schema"}

func (t table) fail(key, format string, args ...any) {
	if *t.err == nil {
		*t.err = fmt.Errorf("%s%s %s", t.where, key, fmt.Sprintf(format, args...))
	}
}

func field[T any](t table, key, wanted string) T {
	value, ok := t.values[key].(T)
	if !ok && t.values[key] != nil {
		t.fail(key, "must be %s", wanted)
	}
	return value
}

func (t table) text(key, example string) string {
	text := strings.TrimSpace(field[string](t, key, fmt.Sprintf("text in quotes, such as %q", example)))
	if text == "" {
		t.fail(key, "is missing; give one, such as %q", example)
	}
	return text
}

func (t table) config() conf.Values {
	return field[map[string]any](t, "config", "a table of keys and values")
}

func (t table) count(key string, most int) int {
	if t.values[key] == nil {
		return 0
	}
	var n float64
	encoded, _ := json.Marshal(t.values[key]) // TOML and JSON give different types of number
	if json.Unmarshal(encoded, &n) != nil || n < 1 || n > float64(most) || n != float64(int(n)) {
		t.fail(key, "must be a whole number from 1 to %d, without quotes", most)
	}
	return int(n)
}

// list reads a list of tables. Plain text stands for a table with only its first key.
func (t table) list(key string, known ...string) (tables []table) {
	items := field[[]any](t, key, fmt.Sprintf("a list: in square brackets, or in TOML a [[%s]] table for each", key))
	if len(items) > maxEntries {
		t.fail(key, "has more than %d entries; remove some", maxEntries)
		return nil
	}
	for i, item := range items {
		where := fmt.Sprintf("%s[%d]", key, i+1)
		values, isTable := item.(map[string]any)
		if text, isText := item.(string); isText {
			values = map[string]any{known[0]: text}
		} else if !isTable {
			t.fail(where, "must be text in quotes, or a table")
		}
		tables = append(tables, newTable(where+".", values, t.err, known...))
	}
	return tables
}

// Verticle is one entry in a list of verticles.
type Verticle struct {
	// Main is a script in the module, or the name of one of the program's Go verticles.
	Main string
	// Command, if set, is a program to run in the module's folder, as in package child. Main is then its name.
	Command   []string
	Instances int
	Worker    bool
	Config    conf.Values
}

func (t table) verticles() (all []Verticle) {
	for _, v := range t.list("verticles", "main", "command", "instances", "worker", "config") {
		command := v.command()
		if command != nil {
			v.values["main"] = strings.Join(command, " ")
		}
		all = append(all, Verticle{
			Main: slashed(v.text("main", "main.js")), Command: command, Instances: v.count("instances", MaxInstances),
			Worker: field[bool](v, "worker", "true or false, without quotes"), Config: v.config(),
		})
	}
	return all
}

func (t table) command() (words []string) {
	const wanted = `a list of the program and its arguments, such as ["ruby", "main.rb"]`
	if t.values["command"] == nil {
		return nil
	}
	for _, item := range field[[]any](t, "command", wanted) {
		word, isText := item.(string)
		if words = append(words, word); !isText {
			t.fail("command", "must be %s", wanted)
		}
	}
	if len(words) == 0 || words[0] == "" {
		t.fail("command", "must be %s", wanted)
	} else if t.values["main"] != nil {
		t.fail("command", "takes the place of main; remove one")
	}
	return words
}

func (v Verticle) isScript() bool { return v.Command == nil && script.Is(v.Main) }

// slashed takes a path as Windows writes it.
func slashed(path string) string { return strings.ReplaceAll(path, `\`, "/") }
