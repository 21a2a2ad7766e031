package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/topic"
)

const (
	extension    = ".mcap"
	maxNameBytes = 100
	// The list must fit in one message.
	maxListed, maxListedLaps = 500, 50
)

// shelves are the recorder's two folders. They are safe from any goroutine.
type shelves struct {
	recordings, stops shelf
	reserve           atomic.Int64
	active            atomic.Pointer[string] // the name of the recording under way

	// A test puts a failing card here.
	wrap  func(*os.File) file
	space func(folder string) (free uint64, readOnly bool, err error)
}

func newShelves(home string) *shelves {
	s := &shelves{
		recordings: shelf(filepath.Join(home, "recordings")), stops: shelf(filepath.Join(home, "stops")),
		wrap: func(f *os.File) file { return f }, space: node.DiskSpace,
	}
	s.reserve.Store(Config{}.reserve())
	return s
}

func (s *shelves) of(n topic.RecordingName) shelf {
	if n.Stop {
		return s.stops
	}
	return s.recordings
}

func (s *shelves) underWay(n topic.RecordingName) bool {
	active := s.active.Load()
	return active != nil && !n.Stop && strings.EqualFold(*active, n.Name)
}

// room returns the bytes above the reserve.
func (s *shelves) room() (int64, error) {
	folder := string(s.recordings)
	for {
		free, _, err := s.space(folder)
		if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
			folder = parent
			continue
		}
		return max(int64(free)-s.reserve.Load(), 0), err
	}
}

// shelf is a folder of recordings.
type shelf string

func (s shelf) prepare() error {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return fmt.Errorf("%w; set CARCTL_HOME to a folder that you can write", err)
	}
	return nil
}

func plainName(name string) bool {
	return name != "" && name[0] != '.' && !strings.ContainsAny(name, `/\`) && filepath.IsLocal(name)
}

// find returns the path of a recording, which is never outside the folder.
func (s shelf) find(name string) (string, error) {
	path := filepath.Join(string(s), name+extension)
	if stat, err := os.Lstat(path); !plainName(name) || err != nil || !stat.Mode().IsRegular() {
		return "", fmt.Errorf("there is no recording %.100q", name)
	}
	return path, nil
}

// create never replaces a file: a name that is taken gets a number.
func (s shelf) create(wanted string) (name string, created *os.File, err error) {
	wanted = cmp.Or(strings.TrimSuffix(strings.TrimSpace(wanted), extension), time.Now().Format("2006-01-02_15-04-05"))
	if !plainName(wanted) || len(wanted) > maxNameBytes || strings.ContainsAny(wanted, `<>:"|?*`) || strings.ContainsFunc(wanted, unicode.IsControl) {
		return "", nil, fmt.Errorf(`a recording's name has up to %d letters, no dot in front, and none of / \ < > : " | ? *`, maxNameBytes)
	}
	name = wanted
	for number := 2; ; number++ {
		created, err = os.OpenFile(filepath.Join(string(s), name+extension), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return name, created, err
		}
		name = fmt.Sprintf("%s-%d", wanted, number)
	}
}

// files lists the recordings, newest first.
func (s shelf) files() ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), extension)
		if stat, gone := entry.Info(); ours && plainName(name) && gone == nil && stat.Mode().IsRegular() {
			files = append(files, stat)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(b.ModTime().Compare(a.ModTime()), cmp.Compare(b.Name(), a.Name()))
	})
	return files, err
}

func (s shelf) list() ([]topic.Recording, error) {
	files, err := s.files()
	listed := make([]topic.Recording, min(len(files), maxListed))
	for i := range listed {
		listed[i] = s.describe(files[i])
	}
	return listed, err
}

func (s shelf) describe(stat fs.FileInfo) topic.Recording {
	described := topic.Recording{Name: strings.TrimSuffix(stat.Name(), extension), Time: float64(stat.ModTime().Unix()), Bytes: stat.Size()}
	r, err := open(filepath.Join(string(s), stat.Name()), false)
	if err != nil {
		described.Problem = strings.TrimPrefix(err.Error(), string(s)+string(filepath.Separator))
		return described
	}
	defer r.Close()
	summary := r.Summary()
	described.Seconds, described.Cut, described.Dropped = (summary.End - summary.Start).Seconds(), summary.Cut, summary.Dropped
	described.Laps, described.Stop = listedLaps(summary.Laps), r.Info().Stop
	return described
}

func (s shelf) describeNamed(name string) (topic.Recording, error) {
	stat, err := os.Stat(filepath.Join(string(s), name+extension))
	if err != nil {
		return topic.Recording{}, err
	}
	return s.describe(stat), nil
}

func listedLaps(times []float64) []float64 { return times[max(len(times)-maxListedLaps, 0):] }
