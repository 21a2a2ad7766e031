package child

import (
	"bytes"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	maxLineBytes   = 4 << 10 // a longer line is split
	linesPerSecond = 200     // more are counted, and not logged
	keptLines      = 40
)

// output logs what a process prints, line by line, and keeps the last of it.
type output struct {
	log *slog.Logger

	mu      sync.Mutex
	partial []byte
	lines   []string
	second  time.Time // when the count began
	count   int
}

func (o *output) Write(text []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rest := append(o.partial, text...)
	for {
		line, after, whole := bytes.Cut(rest[:min(len(rest), maxLineBytes)], []byte("\n"))
		if !whole && len(line) < maxLineBytes {
			o.partial = append(o.partial[:0], rest...)
			return len(text), nil
		}
		o.add(line)
		rest = rest[min(len(rest), maxLineBytes)-len(after):]
	}
}

func (o *output) add(text []byte) {
	line := string(bytes.TrimRight(text, " \r"))
	if line == "" {
		return
	}
	o.lines = append(o.lines[max(len(o.lines)+1-keptLines, 0):], line)
	if time.Since(o.second) > time.Second {
		o.restartCount()
	}
	if o.count++; o.count <= linesPerSecond {
		o.log.Info(line)
	}
}

func (o *output) restartCount() {
	if o.count > linesPerSecond {
		o.log.Warn("it prints too fast for the log", "skipped_lines", o.count-linesPerSecond)
	}
	o.second, o.count = time.Now(), 0
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.add(o.partial)
	o.partial = nil
	o.restartCount()
}

func (o *output) latest() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.lines)
}
