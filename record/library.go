package record

import (
	"cmp"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// library is the worker that looks after finished files, so that a recording under way never waits for it.
type library struct{ r *Recorder }

func (l library) Start(c *runtime.Context) error {
	shelves := l.r.shelves
	topic.RecordList.Subscribe(c, func(m bus.Message[topic.Empty]) {
		recordings, err := shelves.recordings.list()
		stops, stopsErr := shelves.stops.list()
		room, roomErr := shelves.room()
		recordings = slices.DeleteFunc(recordings, func(r topic.Recording) bool { return shelves.underWay(topic.RecordingName{Name: r.Name}) })
		slices.SortStableFunc(stops, func(a, b topic.Recording) int { return stopNumber(b.Name) - stopNumber(a.Name) })
		answer(m, topic.Recordings{Recordings: recordings, Stops: stops, Free: room}, cmp.Or(err, stopsErr, roomErr))
	})
	topic.RecordDelete.Subscribe(c, func(m bus.Message[topic.RecordingName]) {
		err := l.delete(m.Body)
		if answer(m, topic.Empty{}, err); err == nil {
			l.r.c.Post(func() { l.r.deleted(m.Body) })
		}
	})
	topic.RecordTimeline.Subscribe(c, func(m bus.Message[topic.RecordingName]) {
		timeline, err := l.timeline(m.Body.Name)
		answer(m, timeline, err)
	})
	topic.RecordTrim.Subscribe(c, l.trim)
	return nil
}

func (l library) delete(n topic.RecordingName) error {
	if l.r.shelves.underWay(n) {
		return errors.New("it is still being recorded; stop it first")
	}
	path, err := l.r.shelves.of(n).find(n.Name)
	if err != nil {
		return err
	}
	return os.Remove(path)
}

func (s shelf) open(name string) (*Reader, error) {
	path, err := s.find(name)
	if err != nil {
		return nil, err
	}
	return Open(path)
}

func (l library) timeline(name string) (timeline topic.Timeline, err error) {
	r, err := l.r.shelves.stops.open(name)
	if err != nil {
		return timeline, err
	}
	defer r.Close()
	timeline.Stop = *cmp.Or(r.Info().Stop, new(topic.UnplannedStop))
	for r.Only(momentAddress); len(timeline.Moments) < ringLength(stateRate); {
		m, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return timeline, err
		}
		timeline.Moments = append(timeline.Moments, m.Body.(topic.Moment))
	}
	return timeline, nil
}

func (l library) trim(m bus.Message[topic.RecordingName]) {
	if m.Body.Name != "" && !l.r.shelves.underWay(m.Body) {
		shortened, err := l.shorten(m.Body.Name)
		answer(m, shortened, err)
		l.r.c.Post(l.r.changed)
		return
	}
	l.r.c.Post(func() {
		if l.r.take == nil {
			m.Fail(0, errNotRecording.Error())
		} else {
			l.r.take.trim(m)
		}
	})
}

// shorten replaces a finished recording only once its copy is safely on the card.
func (l library) shorten(name string) (none topic.Recording, err error) {
	folder := l.r.shelves.recordings
	r, err := folder.open(name)
	if err != nil {
		return none, err
	}
	defer r.Close()
	summary := r.Summary()
	if summary.End-summary.Start <= trimmed {
		return none, errors.New("it is no longer than that; delete it instead")
	}
	if room, err := l.r.shelves.room(); err != nil || room < r.cursor.size {
		return none, cmp.Or(err, errors.New("the disk has no room for the shorter copy; delete another recording first"))
	}
	copied, err := os.Create(filepath.Join(string(folder), ".shortening"))
	if err != nil {
		return none, err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	w, err := newSpooling(copied, string(folder), r.Info())
	if err == nil {
		err = r.copyUntil(w, summary.End-trimmed)
	}
	if err := cmp.Or(err, copied.Sync(), copied.Close(), r.Close()); err != nil {
		return none, err
	}
	if err := os.Rename(copied.Name(), filepath.Join(string(folder), name+extension)); err != nil {
		return none, err
	}
	return folder.describeNamed(name)
}

// Routes are the HTTP patterns for downloads. They are for paired clients only.
func (r *Recorder) Routes() map[string]http.Handler {
	return map[string]http.Handler{"GET /recordings/{file}": r.shelves.recordings, "GET /stops/{file}": r.shelves.stops}
}

// ServeHTTP gives a file that was never closed its summary on the way, so that any program opens it.
func (s shelf) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name := strings.TrimSuffix(request.PathValue("file"), extension)
	path, err := s.find(name)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + extension}))
	r, err := Open(path)
	if err == nil {
		defer r.Close()
	}
	if err != nil || !r.cut {
		http.ServeFile(w, request, path)
		return
	}
	mended, err := NewWriter(w, r.Info())
	if err != nil || r.copyUntil(mended, math.MaxInt64) != nil {
		panic(http.ErrAbortHandler) // so that half a download does not pass for the whole
	}
}
