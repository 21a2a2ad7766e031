// Package table writes a recording as CSV.
package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
	"iter"
)

// valueLife is how long a message fills its columns. The slowest topics come once a second.
const valueLife = 1500 * time.Millisecond

// byteOrderMark is what makes Excel read a file as UTF-8.
const byteOrderMark = "\uFEFF"

// notByDefault are about the page or the recording, or hold only lists.
var notByDefault = []string{
	record.SetupAddress, topic.PilotStatus.Address(), topic.PilotIntent.Address(), topic.MapStatus.Address(),
	topic.SensorStatus.Address(), topic.SimFaults.Address(),
}

// Table has a row for each message of its first topic, with the latest of each other one beside it.
type Table struct {
	// Topics are those that [Table.Write] uses.
	Topics []string

	start  time.Duration
	header []string
	blocks map[string]*block
}

// block is one topic's columns.
type block struct {
	columns []column
	offset  int
	body    any // the latest, until it is put in the row
	at      time.Duration
}

// New plans a table of some topics, with their lists as JSON. With none, it takes the
// whole drive, paced by the car's state and without lists. It leaves the reader at its start.
func New(r *record.Reader, topics []string) (*Table, error) {
	summary := r.Summary()
	recorded := slices.Sorted(maps.Keys(summary.Counts))
	lists := len(topics) > 0
	if !lists {
		topics = defaultTopics(recorded, summary.Counts)
	}
	t := &Table{start: summary.Start, header: []string{"seconds"}, blocks: map[string]*block{}}
	for _, address := range topics {
		if summary.Counts[address] == 0 {
			return nil, fmt.Errorf("the recording has no topic %.80q; it has %.80q", address, recorded)
		}
		r.Only(address)
		r.Seek(summary.Start)
		first, err := r.Next()
		if errors.Is(err, io.EOF) || t.blocks[address] != nil {
			continue
		} else if err != nil {
			return nil, err
		}
		t.add(first, lists)
	}
	if len(t.Topics) == 0 {
		return nil, errors.New("the recording has no message that can be read")
	}
	r.Only()
	r.Seek(summary.Start)
	return t, nil
}

// defaultTopics starts with the car's state, or else with the busiest topic.
func defaultTopics(recorded []string, counts map[string]int) []string {
	topics := slices.DeleteFunc(slices.Clone(recorded), func(address string) bool { return slices.Contains(notByDefault, address) })
	if len(topics) == 0 {
		return recorded
	}
	first := topic.CarState.Address()
	if counts[first] == 0 {
		first = slices.MaxFunc(topics, func(a, b string) int { return counts[a] - counts[b] })
	}
	return append([]string{first}, topics...)
}

func (t *Table) add(sample record.Message, lists bool) {
	body := column{sample.Address, func(body reflect.Value) reflect.Value { return body }}
	b := &block{columns: columnsOf(reflect.TypeOf(sample.Body), body, lists), offset: len(t.header)}
	for _, c := range b.columns {
		t.header = append(t.header, text(strings.ToValidUTF8(c.name, "\uFFFD")))
	}
	t.Topics, t.blocks[sample.Address] = append(t.Topics, sample.Address), b
}

// Write returns the number of rows below the header. A row waits for the other messages of its instant.
func (t *Table) Write(out io.Writer, messages iter.Seq2[record.Message, error]) (rows int, err error) {
	if _, err := io.WriteString(out, byteOrderMark); err != nil {
		return 0, err
	}
	w := csv.NewWriter(out)
	w.UseCRLF = true
	_ = w.Write(t.header) // its error is kept, and comes again
	row, pacer, due := make([]string, len(t.header)), t.blocks[t.Topics[0]], false
	for m, err := range messages {
		b := t.blocks[m.Address]
		if err == nil && due && (b == pacer || m.At > pacer.at) {
			due, err = false, w.Write(t.fill(row, pacer.at))
		}
		if err != nil {
			return rows, err
		}
		if b != nil {
			b.body, b.at = m.Body, m.At
		}
		if b == pacer {
			due, rows = true, rows+1
		}
	}
	if due {
		_ = w.Write(t.fill(row, pacer.at)) // likewise
	}
	w.Flush()
	return rows, w.Error()
}

func (t *Table) fill(row []string, now time.Duration) []string {
	row[0] = strconv.FormatFloat((now - t.start).Seconds(), 'f', 3, 64)
	for _, b := range t.blocks {
		cells := row[b.offset:][:len(b.columns)]
		if now-b.at > valueLife {
			clear(cells)
		} else if b.body != nil {
			for i, c := range b.columns {
				cells[i] = cell(c.of(reflect.ValueOf(b.body)))
			}
		}
		b.body = nil
	}
	return row
}
