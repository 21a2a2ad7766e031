package replay

import (
	"errors"
	"io"
	"time"

	"github.com/carctl/carctl/record"
)

// messageLife is how long a message stands for the present. The slowest topics come once a second.
const messageLife = 1500 * time.Millisecond

// playhead is a place in a recording, with the latest message on each address.
type playhead struct {
	*Recording
	at     time.Duration // on the recorded car's clock
	latest map[string]record.Message
	unsaid map[string]bool // has changed since it was last published
	ahead  *record.Message // read, but not yet due
	err    error
}

// jump reads only what is still current at a time, wherever that is in the file.
func (p *playhead) jump(to time.Duration) {
	p.latest, p.unsaid, p.ahead, p.err = map[string]record.Message{}, map[string]bool{}, nil, nil
	p.Seek(to - messageLife)
	p.advance(to)
}

func (p *playhead) advance(to time.Duration) {
	p.at = min(to, p.summary.End)
	for p.read() && p.ahead.At <= p.at {
		p.latest[p.ahead.Address], p.unsaid[p.ahead.Address], p.ahead = *p.ahead, true, nil
	}
	for address, m := range p.latest {
		if p.at-m.At > messageLife {
			delete(p.latest, address)
		}
	}
}

func (p *playhead) read() bool {
	if p.ahead == nil && p.err == nil {
		if m, err := p.Next(); err == nil {
			p.ahead = &m
		} else {
			p.err = err
		}
	}
	return p.ahead != nil
}

func (p *playhead) ended() bool { return p.at >= p.summary.End }

func (p *playhead) failure() error {
	if errors.Is(p.err, io.EOF) {
		return nil
	}
	return p.err
}
