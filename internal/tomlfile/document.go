// Package tomlfile reads and edits TOML that people write: errors give a line
// and a cure, keys may be in any letter case, and an edit keeps every comment.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Error is a mistake on a line. It reads "LINE: message", to follow a file's name.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// Document knows where each key of a text is.
type Document struct {
	text    []byte
	lowered []byte // the text, with its keys in lower case
	entries []entry
	byKey   map[string]int
}

// entry is a table's header, or a key with its value.
type entry struct {
	key        string // whole, dotted and in lower case
	kind       unstable.Kind
	header     string // of the table that it is written under
	keyStart   int
	start, end int // the value's bytes, or the header's name
}

func (e entry) isHeader() bool { return e.key == e.header }

func (e entry) within(key string) bool { return e.key == key || strings.HasPrefix(e.key, key+".") }

func parse(text []byte) (*Document, error) {
	d := &Document{text: text, lowered: bytes.Clone(text), byKey: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	header := ""
	for parser.NextExpression() {
		var err error
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			err = d.addValue(header, header, node)
		} else {
			key, start, end := d.keyOf("", node)
			header = key
			err = d.add(entry{key, node.Kind, key, start, start, end})
		}
		if err != nil {
			return nil, err
		}
	}
	if bad, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		line := d.lineAt(int(parser.Range(bad.Highlight).Offset))
		return nil, &Error{line, bad.Message + `; each line must be a [table], a # comment or key = value, with text in straight quotes ("…") and numbers like 1500 or 0.3`}
	}
	return d, parser.Error()
}

func (d *Document) keyOf(table string, node *unstable.Node) (key string, start, end int) {
	var parts []string
	if table != "" {
		parts = append(parts, table)
	}
	for it := node.Key(); it.Next(); {
		part := it.Node()
		parts = append(parts, strings.ToLower(string(part.Data)))
		start, end = int(part.Raw.Offset), int(part.Raw.Offset+part.Raw.Length)
		if lower := bytes.ToLower(d.text[start:end]); len(lower) == end-start {
			copy(d.lowered[start:], lower)
		}
	}
	return strings.Join(parts, "."), start, end
}

func (d *Document) addValue(header, table string, node *unstable.Node) error {
	key, _, keyEnd := d.keyOf(table, node)
	end := int(node.Raw.Offset + node.Raw.Length)
	start := end - len(bytes.TrimLeft(d.text[keyEnd:end], " \t="))
	value := node.Value()
	if err := d.add(entry{key, value.Kind, header, int(node.Raw.Offset), start, end}); err != nil {
		return err
	}
	if value.Kind == unstable.InlineTable {
		for it := value.Children(); it.Next(); {
			if err := d.addValue(key, key, it.Node()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Document) add(e entry) error {
	if first, twice := d.byKey[e.key]; twice {
		return d.errorAt(e, "is given twice, first on line %d; remove one", d.lineAt(d.entries[first].start))
	}
	d.byKey[e.key] = len(d.entries)
	d.entries = append(d.entries, e)
	return nil
}

func (d *Document) lineAt(offset int) int { return 1 + bytes.Count(d.text[:offset], []byte("\n")) }

func (d *Document) errorAt(e entry, format string, args ...any) error {
	return &Error{d.lineAt(e.start), e.key + " " + fmt.Sprintf(format, args...)}
}

// Blame makes an error for a key, on its line. A key that is missing gets its table's line.
func (d *Document) Blame(key, message string) error {
	for at := key; at != ""; at = parent(at) {
		if i, ok := d.byKey[at]; ok {
			return &Error{d.lineAt(d.entries[i].start), key + " " + message}
		}
	}
	return &Error{1, key + " " + message}
}

func parent(key string) string { return key[:max(strings.LastIndexByte(key, '.'), 0)] }
