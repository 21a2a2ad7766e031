package record

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/foxglove/mcap/go/mcap"

	"github.com/carctl/carctl/topic"
)

// tail is what is known of a recording only at its end.
type tail struct {
	Dropped int       `json:"dropped"`
	Laps    []float64 `json:"laps"`
}

// lapLog notes the laps that end while a file is being written.
type lapLog struct {
	counted *int
	ends    []time.Duration
	times   []float64
}

const maxLoggedLaps = 10_000

func (l *lapLog) note(at time.Duration, laps topic.Laps) {
	if l.counted != nil && laps.Laps > *l.counted && len(laps.Times) > 0 && len(l.times) < maxLoggedLaps {
		l.ends, l.times = append(l.ends, at), append(l.times, laps.Times[len(laps.Times)-1])
	}
	l.counted = &laps.Laps
}

func (l *lapLog) forget(after time.Duration) {
	kept, _ := slices.BinarySearch(l.ends, after+1)
	l.ends, l.times = l.ends[:kept], l.times[:kept]
}

// writeSummary does the work of the library's Close, which wants the whole index in memory.
func (w *Writer) writeSummary() error {
	described, err := json.Marshal(tail{Dropped: w.Dropped, Laps: w.laps.times})
	if err != nil {
		return err
	}
	end := &mcap.MetadataIndex{Name: tailName, Offset: w.out.size}
	if err := w.mcap.WriteMetadata(&mcap.Metadata{Name: tailName, Metadata: map[string]string{"info": string(described)}}); err != nil {
		return err
	}
	end.Length = w.out.size - end.Offset
	if err := w.mcap.WriteDataEnd(&mcap.DataEnd{}); err != nil { // no CRC: each chunk has its own
		return err
	}

	start := w.out.size
	summary, err := mcap.NewWriter(w.out, &mcap.WriterOptions{SkipMagic: true, IncludeCRC: true})
	if err != nil {
		return err
	}
	stats := &mcap.Statistics{
		SchemaCount: uint16(len(w.schemas)), ChannelCount: uint32(len(w.channels)), MetadataCount: 2,
		ChannelMessageCounts: map[uint16]uint64{},
	}
	var groups []*mcap.SummaryOffset
	group := func(op mcap.OpCode, write func() error) error {
		from := w.out.size
		err := write()
		if w.out.size > from {
			groups = append(groups, &mcap.SummaryOffset{GroupOpcode: op, GroupStart: from, GroupLength: w.out.size - from})
		}
		return err
	}
	err = cmp.Or(
		group(mcap.OpSchema, func() error { return each(w.schemas, summary.WriteSchema) }),
		group(mcap.OpChannel, func() error { return each(w.channelList(), summary.WriteChannel) }),
		group(mcap.OpChunkIndex, func() error { return w.index.replay(stats, summary.WriteChunkIndex) }),
		group(mcap.OpMetadataIndex, func() error { return each([]*mcap.MetadataIndex{w.head, end}, summary.WriteMetadataIndex) }),
		group(mcap.OpStatistics, func() error { return summary.WriteStatistics(stats) }),
	)
	footer := &mcap.Footer{SummaryStart: start, SummaryOffsetStart: w.out.size}
	if err := cmp.Or(err, each(groups, summary.WriteSummaryOffset), summary.WriteFooter(footer)); err != nil {
		return err
	}
	_, err = w.out.Write(mcap.Magic)
	return cmp.Or(err, w.out.Flush())
}

func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}
