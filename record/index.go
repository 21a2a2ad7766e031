package record

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/foxglove/mcap/go/mcap"
)

// index keeps what the summary must say of each chunk until the file closes.
// Each entry is JSON and then its length, so that it reads both ways.
type index struct {
	spool spool
	size  int64
}

type indexEntry struct {
	Chunk  *mcap.ChunkIndex
	Counts map[uint16]uint64
}

const lengthBytes = 4

func (x *index) add(chunk *mcap.ChunkIndex, counts map[uint16]uint64) error {
	entry, err := json.Marshal(indexEntry{chunk, counts})
	if err != nil {
		return err
	}
	entry = append(entry, '\n')
	n, err := x.spool.WriteAt(binary.LittleEndian.AppendUint32(entry, uint32(len(entry))), x.size)
	x.size += int64(n)
	return err
}

// rewind forgets the chunks that reach a time. It returns the length of the
// file without them, and the time at which the rest ends, or 0.
func (x *index) rewind(from, fileSize uint64) (size, last uint64, err error) {
	for size = fileSize; x.size > 0; {
		var length [lengthBytes]byte
		if _, err := x.spool.ReadAt(length[:], x.size-lengthBytes); err != nil {
			return 0, 0, err
		}
		n := int64(binary.LittleEndian.Uint32(length[:]))
		start := x.size - lengthBytes - n
		var entry indexEntry
		if err := json.NewDecoder(io.NewSectionReader(x.spool, start, n)).Decode(&entry); err != nil {
			return 0, 0, err
		}
		if entry.Chunk.MessageEndTime < from {
			return size, entry.Chunk.MessageEndTime, nil
		}
		x.size, size = start, entry.Chunk.ChunkStartOffset
	}
	return size, 0, nil
}

// replay passes each chunk on, and adds it to the statistics.
func (x *index) replay(stats *mcap.Statistics, write func(*mcap.ChunkIndex) error) error {
	for entries := bufio.NewReader(io.NewSectionReader(x.spool, 0, x.size)); ; {
		line, err := entries.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var entry indexEntry
		_, skipped := entries.Discard(lengthBytes)
		if err := errors.Join(err, skipped, json.Unmarshal(line, &entry)); err != nil {
			return err
		}
		if stats.ChunkCount++; stats.ChunkCount == 1 {
			stats.MessageStartTime = entry.Chunk.MessageStartTime
		}
		stats.MessageEndTime = entry.Chunk.MessageEndTime
		for id, n := range entry.Counts {
			stats.MessageCount += n
			stats.ChannelMessageCounts[id] += n
		}
		if err := write(entry.Chunk); err != nil {
			return err
		}
	}
}

// spool is where an index waits.
type spool interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

type fileSpool struct{ *os.File }

func newFileSpool(folder string) (fileSpool, error) {
	file, err := os.CreateTemp(folder, ".index-*")
	if err == nil {
		_ = os.Remove(file.Name()) // so that a power cut leaves nothing; Windows refuses, until Close
	}
	return fileSpool{file}, err
}

func (s fileSpool) Close() error {
	defer func() { _ = os.Remove(s.Name()) }()
	return s.File.Close()
}

type memorySpool []byte

func (s *memorySpool) WriteAt(p []byte, offset int64) (int, error) {
	*s = append((*s)[:offset], p...)
	return len(p), nil
}

func (s *memorySpool) ReadAt(p []byte, offset int64) (int, error) { return copy(p, (*s)[offset:]), nil }
func (s *memorySpool) Close() error                               { return nil }

// file is a recording under way.
type file interface {
	io.WriteSeeker
	io.Closer
	Truncate(size int64) error
	Sync() error
}
