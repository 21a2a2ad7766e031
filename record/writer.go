package record

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"time"

	"github.com/foxglove/mcap/go/mcap"

	"github.com/carctl/carctl/topic"
)

// A writer's limits.
const (
	MaxMessageBytes = 16 << 20 // of one body, as JSON
	MaxTopics       = 1024
	MaxAddressBytes = 1024
)

const (
	chunkBytes = 1 << 20
	// The names of the metadata at a file's start and end.
	headName, tailName = "carctl", "carctl.end"
)

// ErrUnfit is for a message that cannot be stored. The writer can go on without it.
var ErrUnfit = errors.New("the message cannot be recorded")

// Writer writes one recording. Its chunks are not compressed, so that the last
// one can be read as far as it got.
type Writer struct {
	// Dropped is noted in the file as it closes: the messages that its maker had to leave out.
	Dropped int

	file    io.Closer // nil if the caller owns the stream
	out     *counter
	mcap    *mcap.Writer
	options *mcap.WriterOptions
	clock   clock
	index   index

	channels map[string]*mcap.Channel
	schemas  []*mcap.Schema
	head     *mcap.MetadataIndex
	placedBy string // the address whose poses place the car

	// held is the latest message. The library ends a chunk only after a message, so Flush needs one.
	held    *mcap.Message
	bodies  [2]bytes.Buffer // for held, and for the next
	written uint32
	last    time.Duration
	laps    lapLog
}

// counter knows the length of the file, which differs from the library's count after a rewind.
type counter struct {
	*bufio.Writer
	size uint64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.size += uint64(n)
	return n, err
}

// Create makes a recording at a path, in place of any file there. Its index
// waits on the disk, so its memory does not grow.
func Create(path string, info Info) (*Writer, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	w, err := newSpooling(file, filepath.Dir(path), info)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w.file = file
	return w, nil
}

// NewWriter writes a recording to a stream, which it does not close. Its index
// stays in memory, and takes about 300 bytes for each megabyte or flush.
func NewWriter(out io.Writer, info Info) (*Writer, error) {
	return newWriter(out, new(memorySpool), info)
}

func newSpooling(out io.Writer, folder string, info Info) (*Writer, error) {
	spool, err := newFileSpool(folder)
	if err != nil {
		return nil, err
	}
	w, err := newWriter(out, spool, info)
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	return w, nil
}

func newWriter(out io.Writer, spool spool, info Info) (*Writer, error) {
	described, err := json.Marshal(info)
	if err != nil {
		return nil, err
	}
	w := &Writer{
		out:     &counter{Writer: bufio.NewWriterSize(out, 64<<10)},
		options: &mcap.WriterOptions{Chunked: true, ChunkSize: chunkBytes, IncludeCRC: true},
		clock:   clockOf(info.Epoch), index: index{spool: spool}, channels: map[string]*mcap.Channel{}, last: math.MinInt64,
	}
	if w.mcap, err = mcap.NewWriter(w.out, w.options); err != nil {
		return nil, err
	}
	head := &mcap.Metadata{Name: headName, Metadata: map[string]string{"format": strconv.Itoa(formatVersion), "info": string(described)}}
	if err := cmp.Or(w.mcap.WriteHeader(&mcap.Header{Library: "carctl"}), w.mcap.WriteMetadata(head), w.out.Flush()); err != nil {
		return nil, err
	}
	w.head = w.mcap.MetadataIndexes[0]
	return w, nil
}

// Size returns the bytes that have been put out so far.
func (w *Writer) Size() int64 { return int64(w.out.size) }

// Write adds a message with any body that encodes as JSON. One that is earlier than the last gets the last's time.
func (w *Writer) Write(m Message) error {
	m.At = max(m.At, w.last)
	stored, schema := dress(m, w.clock)
	body := &w.bodies[w.written%2]
	body.Reset()
	if err := json.NewEncoder(body).Encode(stored); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrUnfit, m.Address, err)
	}
	if body.Len() > MaxMessageBytes {
		return fmt.Errorf("%w: one on %s has more than %d MB", ErrUnfit, m.Address, MaxMessageBytes>>20)
	}
	channel, err := w.channel(m, stored, schema)
	if err != nil {
		return err
	}
	if err := w.release(); err != nil {
		return err
	}
	w.written++
	logTime := w.clock.logTime(m.At)
	w.last = m.At
	w.held = &mcap.Message{ChannelID: channel.ID, Sequence: w.written, LogTime: logTime, PublishTime: logTime, Data: body.Bytes()[:body.Len()-1]}
	if laps, ok := m.Body.(topic.Laps); ok {
		w.laps.note(m.At, laps)
	}
	if pose, ok := stored.(interface{ transform() frameTransform }); ok && w.placesCar(m.Address) {
		return w.Write(Message{Address: transformAddress, At: m.At, Body: pose.transform()})
	}
	return nil
}

// placesCar prefers the truth to an estimate, since a car cannot be in two places.
func (w *Writer) placesCar(address string) bool {
	if w.placedBy != topic.SimTruth.Address() && address != topic.PilotHint.Address() {
		w.placedBy = address
	}
	return w.placedBy == address
}

func (w *Writer) channel(m Message, stored any, schemaName string) (*mcap.Channel, error) {
	if known, ok := w.channels[m.Address]; ok {
		return known, nil
	}
	if len(w.channels) >= MaxTopics || len(m.Address) > MaxAddressBytes {
		return nil, fmt.Errorf("%w: a file takes %d topics, with names of up to %d bytes", ErrUnfit, MaxTopics, MaxAddressBytes)
	}
	channel := &mcap.Channel{ID: uint16(len(w.channels) + 1), Topic: m.Address, MessageEncoding: "json"}
	if described := schemaOf(reflect.TypeOf(stored), schemaDepth); described != nil && described.Type == "object" {
		described.Title = cmp.Or(schemaName, "carctl."+m.Address)
		data, _ := json.Marshal(described) // it holds only strings
		channel.SchemaID = uint16(len(w.schemas) + 1)
		w.schemas = append(w.schemas, &mcap.Schema{ID: channel.SchemaID, Name: described.Title, Encoding: "jsonschema", Data: data})
	}
	w.channels[m.Address] = channel
	return channel, w.declare(channel)
}

// declare writes outside the chunks, so that a damaged chunk takes no channel with it.
func (w *Writer) declare(channel *mcap.Channel) error {
	w.options.Chunked = false
	defer func() { w.options.Chunked = true }()
	if channel.SchemaID != 0 {
		if err := w.mcap.WriteSchema(w.schemas[channel.SchemaID-1]); err != nil {
			return err
		}
	}
	return w.mcap.WriteChannel(channel)
}

// release passes the held message on, and indexes the chunk that it may end.
func (w *Writer) release() error {
	if w.held == nil {
		return nil
	}
	held := w.held
	w.held = nil
	if err := w.mcap.WriteMessage(held); err != nil || len(w.mcap.ChunkIndexes) == 0 {
		return err
	}
	chunk := w.mcap.ChunkIndexes[0]
	w.mcap.ChunkIndexes = w.mcap.ChunkIndexes[:0]
	shift := w.mcap.Offset() - w.out.size
	chunk.ChunkStartOffset -= shift
	for id := range chunk.MessageIndexOffsets {
		chunk.MessageIndexOffsets[id] -= shift
	}
	defer clear(w.mcap.Statistics.ChannelMessageCounts)
	return w.index.add(chunk, w.mcap.Statistics.ChannelMessageCounts)
}

// Flush ends the chunk, and hands everything so far to the stream.
func (w *Writer) Flush() error {
	w.options.ChunkSize = 0
	defer func() { w.options.ChunkSize = chunkBytes }()
	return cmp.Or(w.release(), w.out.Flush())
}

// rewind takes back whole chunks from the end, until nothing from a time on is
// left. It returns the time of the last message that stays, if any does.
func (w *Writer) rewind(file file, from time.Duration) (end time.Duration, err error) {
	if err := w.Flush(); err != nil {
		return 0, err
	}
	size, last, err := w.index.rewind(w.clock.logTime(from), w.out.size)
	if err != nil {
		return 0, err
	}
	if _, err := file.Seek(int64(size), io.SeekStart); err != nil {
		return 0, err
	}
	if err := file.Truncate(int64(size)); err != nil {
		return 0, err
	}
	w.out.size, end = size, w.clock.at(last)
	w.laps.forget(end)
	for _, channel := range w.channelList() { // some may have gone with the chunks, and repeating one is harmless
		if err := w.declare(channel); err != nil {
			return 0, err
		}
	}
	return end, w.out.Flush()
}

func (w *Writer) channelList() []*mcap.Channel {
	list := make([]*mcap.Channel, len(w.channels))
	for _, channel := range w.channels {
		list[channel.ID-1] = channel
	}
	return list
}

// Close writes the summary, without which other programs may refuse the file.
func (w *Writer) Close() error {
	err := w.Flush()
	if err == nil {
		err = w.writeSummary()
	}
	err = errors.Join(err, w.index.spool.Close())
	if w.file != nil {
		err = errors.Join(err, w.file.Close())
	}
	return err
}
