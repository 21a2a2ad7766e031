package inspect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseBody reads a body as a person types it: JSON, or else plain text. Text
// that starts as an object, an array or a string does must be JSON.
func ParseBody(text string) (json.RawMessage, error) {
	if len(text) > MaxMessageBytes {
		return nil, fmt.Errorf("the body is larger than %d MiB", MaxMessageBytes>>20)
	}
	text, _, err := transform.String(textunicode.BOMOverride(transform.Nop), text)
	if err != nil || !utf8.ValidString(text) {
		return nil, errors.New("the body is not UTF-8 text")
	}
	var body json.RawMessage
	if err = json.Unmarshal([]byte(text), &body); err == nil {
		return body, nil
	}
	if strings.IndexAny(strings.TrimSpace(text), `{["`) == 0 {
		return nil, fmt.Errorf(`the body is not JSON: %w; put it in single quotes, as in '{"name": "Ada"}'`, err)
	}
	return json.Marshal(text)
}

// printable keeps what a sender chose from steering a terminal, or breaking a line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// String gives the address, the sender and the body, with tabs between them.
func (s Sighting) String() string {
	return printable(s.Address) + "\t" + printable(s.From) + "\t" + printable(string(s.Body))
}

func writeTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// WriteAddresses writes a table for a person.
func WriteAddresses(w io.Writer, addresses []Address) error {
	rows := [][]string{{"ADDRESS", "TYPE", "WAITING", "DROPPED", "CONSUMERS"}}
	for _, a := range addresses {
		rows = append(rows, []string{a.Address, cmp.Or(a.Type, "-"), fmt.Sprint(a.Waiting), fmt.Sprint(a.Dropped), cmp.Or(strings.Join(a.Consumers, ", "), "-")})
	}
	return writeTable(w, rows)
}

// WriteTrace writes a chain of requests for a person, and nothing if there is none.
func WriteTrace(w io.Writer, steps []Step) error {
	if len(steps) == 0 {
		return nil
	}
	rows := [][]string{{"REQUEST", "NODE", "FROM", "TO", "TIME"}}
	for _, s := range steps {
		took := strings.TrimSpace(fmt.Sprintf("%.2f ms  %s", s.Took.Seconds()*1000, s.Error))
		if s.Open {
			took = "no answer yet"
		}
		rows = append(rows, []string{strings.Repeat("  ", s.Depth) + s.Address, s.Node, s.From, cmp.Or(s.To, "-"), took})
	}
	return writeTable(w, rows)
}
