package tomlfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Set gives a dotted key a value, and changes nothing else in the text.
func Set(text []byte, key string, value any) ([]byte, error) {
	d, err := parse(text)
	if err != nil {
		return nil, err
	}
	encoded, err := toml.Marshal(map[string]any{"v": value})
	if err != nil {
		return nil, err
	}
	written := strings.TrimSpace(strings.TrimPrefix(string(encoded), "v = "))
	if _, isFloat := value.(float64); isFloat {
		written = strings.TrimSuffix(written, ".0") // as a person would write it
	}
	splice := func(from, to int, with string) []byte {
		return slices.Concat(text[:from], []byte(with), text[to:])
	}
	if i, ok := d.byKey[key]; ok {
		return splice(d.entries[i].start, d.entries[i].end, written), nil
	}

	newline := "\n"
	if bytes.Contains(text, []byte("\r\n")) {
		newline = "\r\n"
	}
	table := parent(key)
	for _, e := range slices.Backward(d.entries) {
		isValue := e.key != e.header
		if isValue && parent(e.key) != table || !isValue && e.key != table {
			continue
		}
		line := strings.TrimPrefix(key, e.header+".") + " = " + written
		if i, ok := d.byKey[e.header]; ok && d.entries[i].kind == unstable.InlineTable {
			return splice(e.end, e.end, ", "+line), nil
		}
		lineEnd := len(text)
		if n := bytes.IndexAny(text[e.end:], "\r\n"); n >= 0 {
			lineEnd = e.end + n
		}
		return splice(lineEnd, lineEnd, newline+line), nil
	}
	line := strings.TrimPrefix(key, table+".") + " = " + written + newline
	if table == "" {
		return splice(0, 0, line), nil
	}
	return splice(len(text), len(text), newline+"["+table+"]"+newline+line), nil
}
