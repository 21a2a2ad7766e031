package record_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// card is real files, which can be made to stall or to fill up.
type card struct {
	free       atomic.Int64
	stallUntil atomic.Int64 // Unix nanoseconds
	synced     atomic.Int64 // the length of the last file that was synced
}

type cardFile struct {
	*os.File
	card *card
}

func (f cardFile) Write(p []byte) (int, error) {
	time.Sleep(time.Until(time.Unix(0, f.card.stallUntil.Load())))
	fits := min(int64(len(p)), f.card.free.Load())
	f.card.free.Add(-fits)
	n, err := f.File.Write(p[:fits])
	if err == nil && n < len(p) {
		err = &fs.PathError{Op: "write", Path: f.Name(), Err: syscall.ENOSPC}
	}
	return n, err
}

func (f cardFile) Sync() error {
	length, err := f.Seek(0, io.SeekCurrent)
	f.card.synced.Store(length)
	return err
}

// rig is a whole simulated car in a round room, with a driver who answers every state.
type rig struct {
	*runtime.Runtime
	t        *testing.T
	home     string
	card     card
	recorder *record.Recorder
	driver   *bus.Endpoint
	pass     func(time.Duration)

	mu   sync.Mutex
	live seen
}

type seen struct {
	stick   topic.Command
	state   topic.State
	status  topic.Recorder
	outputs []time.Duration // when each drive.out came, if not nil
}

type rigOptions struct {
	config record.Config
	radius float64 // of the room, in m
	// threads runs the real scheduler, in a synctest bubble, where a stalled card blocks a goroutine.
	threads bool
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newRig(t *testing.T, o rigOptions) *rig {
	t.Helper()
	if !o.threads {
		t.Parallel() // which a bubble does not allow
	}
	if o.radius == 0 {
		o.radius = 24
	}
	floor := grid.New(200, 200, 0.25, grid.Pose{Point: grid.Point{X: -25, Y: -25}})
	floor.FillDisc(grid.Point{}, o.radius, grid.Free)
	track := must(sim.NewTrack("room", floor, must(grid.NewPath([]grid.Point{{}, {X: 2}, {Y: 2}}))))
	hardware, _, err := car.SimulatedCar("hobby")
	check(err)

	r := &rig{Runtime: runtime.New(runtime.Options{Lockstep: !o.threads}), t: t, home: t.TempDir()}
	t.Cleanup(func() { r.Close() })
	if r.pass = r.Advance; o.threads {
		r.pass = func(d time.Duration) { time.Sleep(d); synctest.Wait() }
	}
	r.card.free.Store(1e12)
	r.recorder = record.NewRecorder(r.home)
	r.recorder.UseCard(func(f *os.File) record.File { return cardFile{f, &r.card} }, func() uint64 { return uint64(r.card.free.Load()) })
	must(r.Deploy(runtime.Spec{Name: "recorder", OwnLoop: true}, runtime.Use(r.recorder)))
	options := must(car.Simulate(r.Runtime, sim.NewWorld(hardware, track)))
	options.Recorder, options.Config.Record = r.recorder, o.config
	must(car.Assemble(r.Runtime, options))

	r.driver = r.Bus().Endpoint(bus.EndpointOptions{Name: "driver", Kind: bus.Connection})
	topic.RecordStatus.Subscribe(r.driver, func(m bus.Message[topic.Recorder]) { r.with(func(s *seen) { s.status = m.Body }) })
	topic.CarState.Subscribe(r.driver, func(m bus.Message[topic.State]) {
		r.with(func(s *seen) { s.state, s.stick.Tick = m.Body, m.Body.Tick })
		_ = topic.DriveManual.Send(r.driver, r.sees().stick)
	})
	r.pass(3 * time.Second)
	return r
}

func (r *rig) with(change func(*seen)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.live)
}

func (r *rig) sees() (s seen) {
	r.with(func(live *seen) { s = *live })
	return s
}

func (r *rig) setOff(throttle, steer float64) *rig {
	r.t.Helper()
	r.with(func(s *seen) { s.stick = topic.Command{} })
	r.pass(100 * time.Millisecond)
	_ = topic.CarArm.Send(r.driver, topic.Empty{})
	r.pass(100 * time.Millisecond)
	r.with(func(s *seen) { s.stick.Throttle, s.stick.Steer = throttle, steer })
	if r.pass(500 * time.Millisecond); r.sees().state.Throttle <= 0 {
		r.t.Fatalf("did not set off: %+v", r.sees().state)
	}
	return r
}

// suffer lets the car have faults for a time.
func (r *rig) suffer(f topic.Faults, lasting time.Duration) {
	_ = topic.SimSetFaults.Send(r.driver, f)
	r.pass(lasting)
	_ = topic.SimSetFaults.Send(r.driver, topic.Faults{})
}

func ask[R, T any](r *rig, to bus.Topic[T], body T) (reply R, err error) {
	answered := make(chan struct{})
	bus.Request(r.driver, to, body, func(m bus.Message[R], failure error) {
		reply, err = m.Body, failure
		close(answered)
	})
	for r.pass(0); ; r.pass(10 * time.Millisecond) {
		select {
		case <-answered:
			return reply, err
		default:
		}
	}
}

func (r *rig) start(name string, topics ...string) topic.Recording {
	return must(ask[topic.Recording](r, topic.RecordStart, topic.RecordRequest{Name: name, Topics: topics}))
}

func (r *rig) stop() topic.Recording {
	return must(ask[topic.Recording](r, topic.RecordStop, topic.Empty{}))
}

func (r *rig) list() topic.Recordings {
	return must(ask[topic.Recordings](r, topic.RecordList, topic.Empty{}))
}

func (r *rig) path(name string) string { return filepath.Join(r.home, "recordings", name+".mcap") }

// files lists everything below the car's home.
func (r *rig) files() (names []string) {
	check(fs.WalkDir(os.DirFS(r.home), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	return names
}

// read returns a whole recording, by address.
func read(t *testing.T, path string) (record.Info, record.Summary, map[string][]record.Message) {
	t.Helper()
	r, messages := must(record.Open(path)), map[string][]record.Message{}
	defer r.Close()
	for m, err := r.Next(); !errors.Is(err, io.EOF); m, err = r.Next() {
		messages[m.Address] = append(messages[m.Address], must(m, err))
	}
	if r.Skipped() > 0 {
		t.Fatalf("%d parts of %s are damaged", r.Skipped(), path)
	}
	return r.Info(), r.Summary(), messages
}

func longestGap(messages []record.Message) (longest time.Duration) {
	for i := 1; i < len(messages); i++ {
		longest = max(longest, messages[i].At-messages[i-1].At)
	}
	return longest
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}
