package record

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

const (
	// Memory is how much the black box holds from before a stop.
	Memory = 30 * time.Second
	// aftermath is how long it goes on listening before it saves.
	aftermath = 500 * time.Millisecond
	// stateRate is in Hz, with room for the states that a change adds.
	stateRate = 55
	// readingLife is how long a sensor's reading stands in the summaries.
	readingLife = time.Second
	// ahead is the angle to either side within which the lidar's nearest point counts.
	ahead = 15 * math.Pi / 180
)

func ringLength(rate int) int { return rate * int((Memory+longestHalt+aftermath)/time.Second+1) }

// ring holds the latest of one topic, in memory that is taken once.
type ring[T any] struct {
	address string
	entries []entry[T]
	next    int
}

type entry[T any] struct {
	at   time.Duration
	body T
}

func (r *ring[T]) add(at time.Duration, body T) {
	if len(r.entries) < cap(r.entries) {
		r.entries = append(r.entries, entry[T]{at, body})
		return
	}
	r.entries[r.next] = entry[T]{at, body}
	r.next = (r.next + 1) % len(r.entries)
}

func (r *ring[T]) appendSince(messages []Message, from time.Duration) []Message {
	for i := range r.entries {
		if e := r.entries[(r.next+i)%len(r.entries)]; e.at >= from {
			messages = append(messages, Message{r.address, e.at, e.body})
		}
	}
	return messages
}

// reading is a sensor's latest figure.
type reading entry[float64]

func (r reading) value(now time.Duration) float64 {
	if now-r.at > readingLife {
		return 0
	}
	return r.body
}

// blackBox remembers the last [Memory], and saves it at each unplanned stop.
type blackBox struct {
	r       *Recorder
	rings   []func([]Message, time.Duration) []Message
	moments *ring[topic.Moment]
	watch   stopWatcher
	waiting *topic.UnplannedStop // for its aftermath
	timer   *bus.Timer

	answered            topic.Tick // the last state that the driver answered
	delay               float64    // ms that the answer took
	volts, lidar, sonar reading
}

func newRing[T any](b *blackBox, address string, rate int) *ring[T] {
	r := &ring[T]{address: address, entries: make([]entry[T], 0, ringLength(rate))}
	b.rings = append(b.rings, r.appendSince)
	return r
}

// keep remembers a topic that comes at up to a rate in Hz. If heard is not nil, it sees each message and may refuse it.
func keep[T any](b *blackBox, t bus.Topic[T], rate int, heard func(bus.Message[T]) bool) {
	r := newRing[T](b, t.Address(), rate)
	t.Tap(b.r.c, func(m bus.Message[T]) {
		if heard == nil || heard(m) {
			r.add(b.r.c.Now(), m.Body)
		}
	}, bus.KeepLatest(256))
}

func (b *blackBox) start(r *Recorder) {
	b.r = r
	b.timer = r.c.After(aftermath, b.saveNow)
	b.moments = newRing[topic.Moment](b, momentAddress, stateRate)
	keep(b, topic.CarState, stateRate, b.heardState)
	keep(b, topic.DriveManual, 120, b.heardDriver)
	keep(b, topic.DrivePilot, 100, nil)
	keep(b, topic.DriveOut, 250, nil)
	keep(b, topic.DriveLimit, 70, func(m bus.Message[topic.Limit]) bool {
		b.watch.planned = b.watch.planned || m.Body.Disarm && m.Body.Name == string(topic.Settings)
		if min(m.Body.Forward, m.Body.Reverse) < crawl {
			b.watch.barred = m.Body.Reason
		}
		return true
	})
	keep(b, topic.CarStop, 2, func(m bus.Message[topic.Stop]) bool {
		// A person's stop gives no reason; one that the page or a verticle makes by itself does.
		b.watch.planned = b.watch.planned || m.Body.Reason == "" || m.Origin().Kind == bus.Program
		return true
	})
	keep(b, topic.SensorBattery, 6, func(m bus.Message[topic.Battery]) bool {
		b.volts = reading{r.c.Now(), m.Body.Volts}
		return true
	})
	keep(b, topic.SensorRange, 20, func(m bus.Message[topic.Range]) bool {
		b.sonar = reading{r.c.Now(), m.Body.Range}
		return true
	})
	topic.SensorScan.Tap(r.c, func(m bus.Message[topic.Scan]) { b.lidar = reading{r.c.Now(), nearestAhead(m.Body)} })
	keep(b, topic.SensorOdometry, 100, func(m bus.Message[topic.Odometry]) bool {
		b.watch.still = math.Abs(m.Body.Speed) < standing
		return true
	})
	keep(b, topic.SensorIMU, stateRate, nil)
	keep(b, topic.SensorBoard, 3, nil)
	keep(b, topic.SensorStatus, 3, nil)
	keep(b, topic.PilotStatus, 10, nil)
	keep(b, topic.PilotPose, stateRate, nil)
	keep(b, topic.MapStatus, 2, nil)
	keep(b, topic.SimTruth, stateRate, nil)
}

func nearestAhead(scan topic.Scan) (nearest float64) {
	for i, metres := range scan.Ranges {
		if math.Abs(scan.AngleMin+float64(i)*scan.AngleStep) <= ahead {
			nearest = nearer(nearest, float64(metres))
		}
	}
	return math.Round(nearest*1000) / 1000
}

// nearer takes 0 for nothing seen.
func nearer(a, b float64) float64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (b *blackBox) heardDriver(m bus.Message[topic.Command]) bool {
	if m.Origin().ID != b.r.state.Driver {
		return false
	}
	b.answered, b.delay = m.Body.Tick, float64(topic.TickAt(b.r.c.Now())-m.Body.Tick)
	return true
}

func (b *blackBox) heardState(m bus.Message[topic.State]) bool {
	s, now := m.Body, b.r.c.Now()
	if s.Driver != b.r.state.Driver {
		b.answered, b.delay = s.Tick, 0
	}
	b.r.state = s
	moment := topic.Moment{
		Tick: s.Tick, Status: s.Status, Reason: s.Reason, Mode: s.Mode, Throttle: s.Throttle, Brake: s.Brake,
		Volts: b.volts.value(now), Distance: nearer(b.lidar.value(now), b.sonar.value(now)),
	}
	if s.Driver != 0 {
		moment.DelayMS = max(b.delay, float64(s.Tick-b.answered-topic.TickAt(topic.Period)), 0)
	}
	b.moments.add(now, moment)
	if stop, stopped := b.watch.next(s); stopped {
		b.saveNow()
		b.waiting = new(stop)
		b.timer.Reset(aftermath)
	}
	return true
}

func (b *blackBox) saveNow() {
	if b.waiting == nil {
		return
	}
	r := b.r
	info, subject := r.info(), r.subject
	info.Stop, subject.Start, b.waiting = b.waiting, nil, nil
	var messages []Message
	for _, appendSince := range b.rings {
		messages = appendSince(messages, info.Stop.Tick.Time()-Memory)
	}
	onDisk(r, func() (topic.Recording, error) {
		info.Setup = subject.packed()
		slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.At, b.At) })
		return r.shelves.saveStop(info, messages, subject.Config.stops())
	}, func(saved topic.Recording, err error) {
		if err != nil {
			r.status.Problem = "The last stop was not saved: " + err.Error()
		} else {
			r.status.LastStop = &saved
		}
		r.changed()
	})
}

// Stops are numbered, since a Pi with no network does not know the time.
const stopPrefix = "stop-"

// stopNumber returns 0 for a file that the black box did not make.
func stopNumber(name string) int {
	digits, ours := strings.CutPrefix(strings.TrimSuffix(name, extension), stopPrefix)
	if number, err := strconv.Atoi(digits); ours && err == nil {
		return max(number, 0)
	}
	return 0
}

// saveStop may use the reserve, which is there for such things. The oldest stops make way for it.
func (s *shelves) saveStop(info Info, messages []Message, most int) (none topic.Recording, err error) {
	files, err := s.stops.files()
	if err := cmp.Or(s.stops.prepare(), err); err != nil {
		return none, err
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return stopNumber(b.Name()) - stopNumber(a.Name()) })
	last := 0
	for i, old := range files {
		number := stopNumber(old.Name())
		if last = max(last, number); number > 0 && i >= most-1 {
			_ = os.Remove(filepath.Join(string(s.stops), old.Name())) // tried again at the next stop
		}
	}
	name, created, err := s.stops.create(fmt.Sprintf("%s%04d", stopPrefix, last+1))
	if err != nil {
		return none, err
	}
	file := s.wrap(created)
	w, err := NewWriter(file, info)
	if err == nil {
		err = cmp.Or(each(messages, w.Write), w.Close(), file.Sync())
	}
	if err := cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(created.Name()) // it lacks the stop, which comes last
		return none, err
	}
	return s.stops.describeNamed(name)
}
