package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"

	"github.com/foxglove/mcap/go/mcap"
)

// contents is what a reader knows of a file before it reads messages: from the summary, or else from a scan.
type contents struct {
	info  Info
	tail  tail
	clock clock
	cut   bool

	// addresses is empty for a channel that is not passed on: the transforms, and what is not JSON.
	addresses  map[uint16]string
	counts     map[uint16]uint64
	start, end uint64
	marks      []mark
}

// mark is a place to start reading.
type mark struct {
	offset int64
	reach  uint64 // the latest time of any message before the next mark
}

func (t *contents) reset() {
	*t = contents{addresses: map[uint16]string{}, counts: map[uint16]uint64{}}
}

func (t *contents) load(c *cursor, scan bool) error {
	t.reset()
	start, closed := summaryStart(c)
	if start > 0 {
		if enough, err := t.readSummary(c, start); enough || err != nil {
			return err
		}
		t.reset()
	}
	t.cut = !closed
	if closed || scan {
		return t.scan(c)
	}
	return nil
}

// summaryStart returns 0 if there is no sound summary.
func summaryStart(c *cursor) (start int64, closed bool) {
	const footerBytes, crcBytes = 20, 4
	end := make([]byte, prefixBytes+footerBytes+len(mcap.Magic))
	at := c.size - int64(len(end))
	if at < int64(len(mcap.Magic)) {
		return 0, false
	}
	if n, _ := c.source.ReadAt(end, at); n < len(end) || mcap.OpCode(end[0]) != mcap.OpFooter || !bytes.HasSuffix(end, mcap.Magic) {
		return 0, false
	}
	first, crc := binary.LittleEndian.Uint64(end[prefixBytes:]), binary.LittleEndian.Uint32(end[prefixBytes+footerBytes-crcBytes:])
	if first == 0 || first > uint64(at) {
		return 0, true
	}
	sum := crc32.NewIEEE()
	covered := io.NewSectionReader(c.source, int64(first), at+prefixBytes+footerBytes-crcBytes-int64(first))
	if _, err := io.Copy(sum, covered); err != nil || crc != 0 && crc != sum.Sum32() {
		return 0, true
	}
	return int64(first), true
}

// readSummary reports whether the summary, most of which is optional, has all that is needed.
func (t *contents) readSummary(c *cursor, start int64) (enough bool, err error) {
	var stats *mcap.Statistics
	var metadata int
	described := map[string]uint64{}
	for c.seek(start); ; {
		op, record, err := c.next()
		if err != nil || op == mcap.OpFooter {
			break
		}
		switch op {
		case mcap.OpChannel:
			t.addChannel(record)
		case mcap.OpStatistics:
			stats, _ = parse(mcap.ParseStatistics, record)
		case mcap.OpChunkIndex:
			if chunk, err := parse(mcap.ParseChunkIndex, record); err == nil {
				t.marks = append(t.marks, mark{int64(chunk.ChunkStartOffset), chunk.MessageEndTime})
			}
		case mcap.OpMetadataIndex:
			metadata++
			if index, err := parse(mcap.ParseMetadataIndex, record); err == nil && (index.Name == headName || index.Name == tailName) {
				described[index.Name] = index.Offset
			}
		default:
		}
	}
	if stats == nil || len(t.marks) == 0 || len(stats.ChannelMessageCounts) == 0 ||
		uint32(len(t.addresses)) < stats.ChannelCount || uint32(metadata) < stats.MetadataCount {
		return false, nil
	}
	t.counts, t.start, t.end = stats.ChannelMessageCounts, stats.MessageStartTime, stats.MessageEndTime
	slices.SortFunc(t.marks, func(a, b mark) int { return cmp.Compare(a.offset, b.offset) })
	for i := 1; i < len(t.marks); i++ {
		t.marks[i].reach = max(t.marks[i].reach, t.marks[i-1].reach)
	}
	for _, offset := range described {
		c.seek(int64(offset))
		if op, record, err := c.next(); err == nil && op == mcap.OpMetadata {
			if err := t.addMetadata(c, record); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (t *contents) scan(c *cursor) error {
	for c.seek(int64(len(mcap.Magic))); ; {
		op, record, err := c.next()
		if errors.Is(err, io.EOF) || op == mcap.OpDataEnd {
			return nil
		}
		var m mcap.Message
		switch {
		case op == mcap.OpChannel:
			t.addChannel(record)
		case op == mcap.OpMetadata:
			err = t.addMetadata(c, record)
		case op == mcap.OpMessage && t.message(c, record, &m):
			t.count(&m, c.from)
		}
		if err != nil {
			return err
		}
	}
}

func (t *contents) count(m *mcap.Message, offset int64) {
	if len(t.marks) == 0 {
		t.start = m.LogTime
	}
	if len(t.marks) == 0 || offset-t.marks[len(t.marks)-1].offset >= chunkBytes/4 {
		t.marks = append(t.marks, mark{offset: offset})
	}
	t.counts[m.ChannelID]++
	t.start, t.end = min(t.start, m.LogTime), max(t.end, m.LogTime)
	t.marks[len(t.marks)-1].reach = t.end
}

// message parses a record. In a torn chunk, the first that makes no sense ends the chunk.
func (t *contents) message(c *cursor, record []byte, m *mcap.Message) bool {
	err := m.PopulateFrom(record, false)
	address, known := t.addresses[m.ChannelID]
	if err == nil && known && (!c.unchecked || address == "" || json.Valid(m.Data)) {
		return true
	}
	if c.unchecked {
		c.inner = nil
	}
	return false
}

func (t *contents) addChannel(record []byte) {
	channel, err := parse(mcap.ParseChannel, record)
	if err != nil {
		return
	}
	if _, known := t.addresses[channel.ID]; known {
		return
	}
	if channel.MessageEncoding != "json" || channel.Topic == transformAddress || len(channel.Topic) > MaxAddressBytes {
		channel.Topic = ""
	}
	t.addresses[channel.ID] = channel.Topic
}

func (t *contents) addMetadata(c *cursor, record []byte) error {
	m, err := parse(mcap.ParseMetadata, record)
	if err != nil {
		return nil //nolint:nilerr // a torn record is left out, like any other
	}
	switch described := []byte(m.Metadata["info"]); m.Name {
	case tailName:
		_ = json.Unmarshal(described, &t.tail) // the messages are good without it
	case headName:
		if format, _ := strconv.Atoi(m.Metadata["format"]); format > formatVersion {
			return fmt.Errorf("it is of format %d, and this carctl reads up to %d; update carctl", format, formatVersion)
		}
		if err := json.Unmarshal(described, &t.info); err != nil && c.followed() {
			return fmt.Errorf("its description is damaged: %w", err)
		}
		t.clock = clockOf(t.info.Epoch)
	}
	return nil
}
