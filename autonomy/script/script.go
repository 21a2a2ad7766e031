// Package script makes a pilot of a Python or JavaScript file.
//
// Each call of Drive is one exchange with the script, so the lockstep clock
// waits for it, and a seed repeats.
package script

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/topic"
)

// How long a script may take before it counts as hung.
const (
	startLimit   = 30 * time.Second // for its top level and setup
	stepLimit    = 5 * time.Second
	drivingLimit = time.Second // for a step, while it drives a live car
)

// Options say how a script is run. The zero value suits a live car.
type Options struct {
	// Python is the interpreter. The default is $CARCTL_PYTHON, or else python3.
	Python string
	// Lockstep is for races and replays: Drive waits for a slow step, and a
	// script that has crashed or hung is not started again.
	Lockstep bool
	// Patience, if set, is how long any step may take.
	Patience time.Duration
	// OnFault is told, from any goroutine, of each crash or hang after Load has
	// returned. By default they are logged.
	OnFault func(*Fault)
	// Log receives what the script prints. The default is [slog.Default].
	Log *slog.Logger
}

// Fault is a script's crash or hang.
type Fault struct {
	Summary   string // one line, with the place if that is known
	Traceback string // may be empty
}

func (f *Fault) Error() string { return strings.TrimSpace(f.Summary + "\n" + f.Traceback) }

// Is reports whether a path names a script, by its extension.
func Is(path string) bool { return languages[strings.ToLower(filepath.Ext(path))] != nil }

var unfitForName = regexp.MustCompile(`[^a-z0-9_-]+`)

// Name returns the name of a script's pilot: the file's own, in lower case and without its extension.
func Name(path string) string {
	name := strings.ToLower(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if name = unfitForName.ReplaceAllString(name, "-"); name == "" || name[0] < 'a' || name == topic.Manual {
		name = strings.TrimRight("pilot-"+strings.Trim(name, "-"), "-")
	}
	return name
}

// interpreter is one run of a script. Its errors are a [Fault], and the end of it.
type interpreter interface {
	// begin runs the script's top level and then, unless s is nil, its setup.
	begin(s *setup) (declaration, error)
	drive(in input, limit time.Duration) (answer, error)
	// close is safe from any goroutine, and ends a call that is under way.
	close()
}

var languages = map[string]func(*source) interpreter{".py": newPython, ".js": newJavaScript, ".cjs": newJavaScript}

// source is a script, with how to run it.
type source struct {
	Options
	path string
}

func (s *source) interpreter() interpreter {
	return languages[strings.ToLower(filepath.Ext(s.path))](s)
}

// report passes a fault on whole, and returns one line of it for the driver.
func (s *source) report(err error) error {
	fault, ok := errors.AsType[*Fault](err)
	if !ok {
		fault = &Fault{Summary: err.Error()}
	}
	if s.OnFault != nil {
		s.OnFault(fault)
	} else {
		s.Log.Error("a pilot's script failed", "error", fault.Summary)
		for line := range strings.Lines(fault.Traceback) {
			s.Log.Error(strings.TrimRight(line, "\n"))
		}
	}
	return errors.New(fault.Summary)
}

// Load runs a script's top level once, to learn what it declares. Each pilot that the definition makes runs it afresh.
func Load(path string, o Options) (d autonomy.Definition, err error) {
	if !Is(path) {
		return d, fmt.Errorf("%s is no script: its name must end in .py or .js", path)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return d, fmt.Errorf("there is no file %s", path)
	}
	d.Name = Name(path)
	o.Log = cmp.Or(o.Log, slog.Default()).With("pilot", d.Name)
	s := &source{o, path}
	probe := s.interpreter()
	defer probe.close()
	declared, err := probe.begin(nil)
	if err != nil {
		return d, err
	}
	if d.Needs, err = declared.needs(); err != nil {
		return d, fmt.Errorf("%s: %w", path, err)
	}
	d.Summary, d.Params, d.Follows = cmp.Or(declared.Summary, "The script "+filepath.Base(path)), declared.Params, declared.Follows
	d.New = func(given autonomy.Setup) (autonomy.Pilot, error) { return newPilot(s, setupOf(given, d.Needs)) }
	if err := d.Validate(); err != nil {
		return d, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// declaration is what a script says of itself.
type declaration struct {
	Summary string
	Needs   []string
	Params  []autonomy.Param
	Follows bool
	Drives  bool
}

var needNames = map[string]autonomy.Needs{"camera": autonomy.Camera, "lidar": autonomy.Lidar, "odometry": autonomy.Odometry, "map": autonomy.TrackMap}

func (d declaration) needs() (needs autonomy.Needs, err error) {
	if !d.Drives {
		return 0, errors.New("it is no pilot: that needs def drive(now) in Python, or exports.drive in JavaScript")
	}
	for _, name := range d.Needs {
		need, known := needNames[strings.ToLower(name)]
		if !known {
			return 0, fmt.Errorf("a pilot cannot need %q; choose from camera, lidar, odometry and map", name)
		}
		needs |= need
	}
	if needs&^autonomy.TrackMap == 0 {
		return 0, errors.New(`it must need a sensor, as in NEEDS = ["lidar"] in Python, or exports.needs = ["lidar"] in JavaScript`)
	}
	return needs, nil
}
