package tomlfile

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Set gives a dotted key a value, and changes nothing else in the text. A nil
// value removes the key, or the whole table. A map[string]any is merged into a table.
func Set(text []byte, key string, value any) ([]byte, error) {
	d, err := parse(text)
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case nil:
		return d.remove(key)
	case map[string]any:
		if len(value) == 0 && !slices.ContainsFunc(d.entries, func(e entry) bool { return e.within(key) }) {
			return d.appendTable(key), nil
		}
		return setEach(text, key+".", value)
	}
	written, err := encode(value)
	if err != nil {
		return nil, err
	}
	if i, ok := d.byKey[key]; ok {
		return d.splice(d.entries[i].start, d.entries[i].end, written), nil
	}
	return d.insert(key, written), nil
}

// SetAll is [Set] for several keys.
func SetAll(text []byte, values map[string]any) ([]byte, error) { return setEach(text, "", values) }

func setEach(text []byte, prefix string, values map[string]any) (_ []byte, err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if text, err = Set(text, prefix+key, values[key]); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// encode writes a value as a person would.
func encode(value any) (string, error) {
	if s, ok := value.(string); ok && strconv.Quote(s) == `"`+s+`"` {
		return strconv.Quote(s), nil
	}
	var encoded strings.Builder
	err := toml.NewEncoder(&encoded).SetTablesInline(true).Encode(map[string]any{"v": value})
	return strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(encoded.String(), "v = ")), ".0"), err
}

// insert puts a new key after the last one of its table.
func (d *Document) insert(key, written string) []byte {
	table, newline := parent(key), d.newline()
	for _, e := range slices.Backward(d.entries) {
		switch {
		case e.key == table && e.kind == unstable.InlineTable:
			return d.splice(e.start+1, e.start+1, strings.TrimPrefix(key, table+".")+" = "+written)
		case e.isHeader() && e.key != table, !e.isHeader() && parent(e.key) != table:
			continue
		}
		line := strings.TrimPrefix(key, e.header+".") + " = " + written
		if d.isInline(e) {
			return d.splice(e.end, e.end, ", "+line)
		}
		end := d.lineEnd(e.end)
		return d.splice(end, end, newline+line)
	}
	line := strings.TrimPrefix(key, table+".") + " = " + written + newline
	if table == "" {
		return d.splice(0, 0, line)
	}
	return append(d.appendTable(table), line...)
}

func (d *Document) appendTable(table string) []byte {
	newline := d.newline()
	return slices.Concat(bytes.TrimRight(d.text, "\r\n"), []byte(newline+newline+"["+table+"]"+newline))
}

// remove takes out each line of a key or table, with the comment that ends it.
func (d *Document) remove(key string) ([]byte, error) {
	for _, e := range slices.Backward(d.entries) { // a header goes last, so that its keys never fall to another
		if e.within(key) {
			return Set(d.without(e), key, nil)
		}
	}
	return d.text, nil
}

func (d *Document) without(e entry) []byte {
	from, to := e.keyStart, e.end
	if !d.isInline(e) {
		from, to = bytes.LastIndexByte(d.text[:from], '\n')+1, d.lineEnd(to)
		to = len(d.text) - len(bytes.TrimPrefix(bytes.TrimPrefix(d.text[to:], []byte("\r")), []byte("\n")))
	} else if rest, comma := bytes.CutPrefix(bytes.TrimLeft(d.text[to:], " \t"), []byte(",")); comma {
		to = len(d.text) - len(bytes.TrimLeft(rest, " \t"))
	} else {
		from = len(bytes.TrimRight(d.text[:from], " \t,"))
	}
	return d.splice(from, to, "")
}

func (d *Document) isInline(e entry) bool {
	i, ok := d.byKey[e.header]
	return ok && d.entries[i].kind == unstable.InlineTable
}

func (d *Document) splice(from, to int, with string) []byte {
	return slices.Concat(d.text[:from], []byte(with), d.text[to:])
}

func (d *Document) lineEnd(offset int) int {
	if n := bytes.IndexAny(d.text[offset:], "\r\n"); n >= 0 {
		return offset + n
	}
	return len(d.text)
}

func (d *Document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
