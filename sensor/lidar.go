package sensor

import (
	"fmt"
	"io"
	"time"

	"github.com/carctl/carctl/topic"
)

// LidarModel holds the nominal figures of a make of lidar.
type LidarModel struct {
	Baud    int
	Points  int // in one turn
	Turn    time.Duration
	Reach   float64 // m
	RPLidar bool    // it speaks Slamtec's protocol, and not LDROBOT's
}

var lidarModels = map[string]LidarModel{
	LD06:      {230400, 450, 100 * time.Millisecond, 12, false},
	LD19:      {230400, 450, 100 * time.Millisecond, 12, false},
	RPLidarA1: {115200, 360, 180 * time.Millisecond, 12, true},
	RPLidarC1: {460800, 500, 100 * time.Millisecond, 12, true},
}

// Figures describes the lidar of a valid config.
func (c LidarConfig) Figures() LidarModel { return lidarModels[modelName(c.Model)] }

// rpBoot is how long an RPLidar is given to restart.
const rpBoot = time.Second

type lidarParser interface {
	feed(data []byte, emit func(point))
}

// lidarStream turns a lidar's bytes into scans.
type lidarStream struct {
	model  LidarModel
	parser lidarParser
	sweep  *sweep
}

func newLidarStream(c LidarConfig) *lidarStream {
	l := &lidarStream{model: c.Figures(), sweep: newSweep(c.Figures(), c.Mount)}
	l.restart()
	return l
}

func (l *lidarStream) restart() {
	l.sweep.restart()
	if l.parser = new(ldParser); l.model.RPLidar {
		l.parser = new(rpParser)
	}
}

// feed drops a backlog: bytes that waited for the loop, and a read so long that
// it must have waited in the kernel, where more may be behind it.
func (l *lidarStream) feed(now time.Duration, batch []arrival[[]byte]) (_ topic.Scan, due bool) {
	const bitsPerByte = 10
	for _, read := range batch {
		onTheWire := time.Duration(len(read.item)) * bitsPerByte * time.Second / time.Duration(l.model.Baud)
		if now-read.at > maxPause || onTheWire > maxPause {
			l.restart()
			continue
		}
		l.parser.feed(read.item, func(p point) { l.sweep.add(read.at, p) })
	}
	return l.sweep.scan()
}

func lidarDriver(c LidarConfig, devices Devices) *supervisor {
	model := c.Figures()
	return &supervisor{
		startup: 5 * time.Second, silence: 500 * time.Millisecond,
		silent: fmt.Errorf("no scans come from the lidar on %s; check that it spins, its cable, and that it is an %s", c.Port, c.Model),
		open: func(s *session) (io.Closer, error) {
			stream := newLidarStream(c)
			port, err := devices.Serial(c.Port, model.Baud, listen(s, func(batch []arrival[[]byte]) {
				if scan, due := stream.feed(s.c.Now(), batch); due {
					_ = topic.SensorScan.Publish(s.c, scan) // consumers keep the latest
					s.alive()
				}
			}))
			if err != nil || !model.RPLidar {
				return port, err
			}
			s.after(0, func() error { return request(port, rpReset) }) // which also clears a protective stop
			s.after(rpBoot, func() error { return request(port, rpScan) })
			return closerFunc(func() error {
				_ = request(port, rpStop) // it may be unplugged
				return port.Close()
			}), nil
		},
	}
}

func request(port io.Writer, command []byte) error {
	if _, err := port.Write(command); err != nil {
		return fmt.Errorf("cannot write to the lidar (%w); check its cable", err)
	}
	return nil
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }
