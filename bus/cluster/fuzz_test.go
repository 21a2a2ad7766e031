package cluster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"log/slog"
	"reflect"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/carctl/carctl/bus"
)

type sample struct {
	Numbers []float64
	Names   map[string]*string
}

func recordOf(k kind, fields ...[]byte) []byte {
	record := append(beginRecord(nil, k), bytes.Join(fields, nil)...)
	endRecord(record)
	return record
}

func batchOf(records ...[]byte) []byte {
	return append(appendNumbers(nil, 0, 0, 0), bytes.Join(records, nil)...)
}

var greeting = recordOf(kindHello, []byte(`{"name":"peer"}`))

// unlinked is a mesh with no connection, on a bus that answers on one address.
func unlinked(t *testing.T) *mesh {
	log := slog.New(slog.DiscardHandler)
	b := bus.New(bus.Options{Log: log})
	c := Host(b, Options{Log: log})
	bus.At[sample]("a").Subscribe(c.endpoint, func(m bus.Message[sample]) { m.Reply(m.Body) })
	m := &mesh{cluster: c, me: welcome{ID: hubID}, peers: map[nodeID]*peer{}, gone: map[nodeID]bool{}}
	m.life, m.end = c.life, c.end
	t.Cleanup(func() { m.close(nil); c.Close(); b.Close() })
	return m
}

func TestMalformedBatchesAreRefused(t *testing.T) {
	oversized := binary.LittleEndian.AppendUint32([]byte{byte(kindSend)}, MaxMessage+1)
	begun := func(flow byte) []byte { return recordOf(kindPiece, []byte{flow, byte(kindSend), 9, 0, 0, 0}) }
	tooMany := [][]byte{greeting}
	for flow := range byte(maxUnfinished + 2) {
		tooMany = append(tooMany, begun(flow))
	}
	for name, batch := range map[string][]byte{
		"above the limit":            batchOf(greeting, oversized),
		"above the limit, in pieces": batchOf(greeting, recordOf(kindPiece, []byte{1}, oversized)),
		"too many in pieces":         batchOf(tooMany...),
		"longer than it said":        batchOf(greeting, begun(1), recordOf(kindPiece, []byte{1}, make([]byte, 10))),
		"a piece in a piece":         batchOf(greeting, recordOf(kindPiece, []byte{1}, begun(2))),
		"cut short":                  batchOf(greeting[:len(greeting)-1]),
		"no hello":                   batchOf(recordOf(kindSync)),
		"a second hello":             batchOf(greeting, greeting),
		"an unknown kind":            batchOf(greeting, recordOf(99)),
		"an answer to no request":    batchOf(greeting, recordOf(kindReply, []byte{7, 0, 0, 0})),
		"more headers than bytes":    batchOf(greeting, recordOf(kindSend, appendNumbers(nil, 0, 0, 1<<40))),
	} {
		if err := unlinked(t).meet(2).receive(batch); !errors.Is(err, errMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if unlinked(t).meet(2).receive(append(appendNumbers(nil, 1, 0, 0), greeting...)) == nil {
		t.Error("a gap in the stream went unnoticed")
	}
	if err := unlinked(t).meet(2).receive(batchOf(greeting, begun(1))); err != nil {
		t.Errorf("a sound batch: %v", err)
	}
}

func FuzzBatch(f *testing.F) {
	body, _ := appendBody(nil, sample{Numbers: []float64{1}}, idOf(reflect.TypeFor[sample]()))
	request := recordOf(kindSend, appendText(nil, "a"), appendNumbers(nil, 1, 1e9, 0), appendHeaders(nil, bus.Headers{"k": {"v"}}), body)
	f.Add(batchOf(greeting, request, recordOf(kindSync), recordOf(kindSynced)))
	f.Add(batchOf(greeting, recordOf(kindPiece, []byte{1}, request[:9]), recordOf(kindPiece, []byte{1}, request[9:])))
	f.Add(batchOf(greeting, recordOf(kindInterest, appendText(nil, "b"), []byte{2, 1, 8, 1, 0})))
	f.Add(batchOf(greeting, recordOf(kindFailure, appendFailure([]byte{1}, bus.ErrTimeout))))
	f.Add(batchOf(greeting, recordOf(kindPublish, appendText(nil, "a"), []byte("\x00\x00\x00{}"))))
	f.Add(batchOf(recordOf(kindSynced)))
	f.Fuzz(func(t *testing.T, batch []byte) {
		m := unlinked(t)
		_ = m.meet(2).receive(batch)
		m.onBeat(&nats.Msg{Subject: beatSubject("2"), Data: batch})
		_ = bus.At[int]("b").Publish(m.cluster.endpoint, 1)
		if members := m.members(); len(members) > 1 {
			t.Errorf("one peer made the members %v", members)
		}
	})
}

func FuzzBody(f *testing.F) {
	id := idOf(reflect.TypeFor[sample]())
	seed, _ := encoder.Marshal(sample{[]float64{1.5}, map[string]*string{"a": new("b"), "c": nil}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		body, err := decodeBody(id, data)
		if err != nil {
			return
		}
		encoded, err := appendBody(nil, body, id) // which refuses NaN
		r := reader{rest: encoded, err: err}
		form := typeID(r.number())
		if again, err := decodeBody(form, r.rest); errors.Join(r.err, err) != nil || !reflect.DeepEqual(again, body) {
			t.Errorf("%+v came back as %+v: %v", body, again, errors.Join(r.err, err))
		}
	})
}

func FuzzNote(f *testing.F) {
	var seed bytes.Buffer
	_ = writeNote(&seed, card{Proof: []byte{1}, Protocol: protocol, Version: "v1.2.3", Name: "pi", Rank: rank{1, 2, "x"}})
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		var theirs card
		if readNote(bytes.NewReader(data), &theirs) != nil {
			return
		}
		mine := card{Protocol: protocol, Version: "v1.0.0", Rank: rank{Instance: "mine"}}
		if (compatible(mine, theirs) == nil) != (compatible(theirs, mine) == nil) {
			t.Errorf("the two ends disagree about %+v", theirs)
		}
		if mine.Rank != theirs.Rank && mine.Rank.above(theirs.Rank) == theirs.Rank.above(mine.Rank) {
			t.Errorf("both or neither would be the hub, with %+v", theirs.Rank)
		}
	})
}
