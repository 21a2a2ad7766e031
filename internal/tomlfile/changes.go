package tomlfile

import (
	"cmp"
	"reflect"

	"github.com/pelletier/go-toml/v2"
)

// Changes returns the values for [SetAll] that turn the text of one struct into that of another.
func Changes(from, to any) (map[string]any, error) {
	before, errBefore := tableOf(from)
	after, errAfter := tableOf(to)
	return changes(before, after), cmp.Or(errBefore, errAfter)
}

func tableOf(value any) (table map[string]any, err error) {
	text, err := toml.Marshal(value)
	if err == nil {
		err = toml.Unmarshal(text, &table)
	}
	return table, err
}

func changes(before, after map[string]any) map[string]any {
	changed := map[string]any{}
	for key := range before {
		if after[key] == nil {
			changed[key] = nil
		}
	}
	for key, value := range after {
		if reflect.DeepEqual(before[key], value) {
			continue
		}
		if table, ok := value.(map[string]any); ok {
			old, _ := before[key].(map[string]any)
			value = changes(old, table)
		}
		changed[key] = value
	}
	return changed
}
