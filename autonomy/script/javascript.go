package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/runtime/js"
)

// interruptGrace is how long an interrupted script has to unwind. One that is stuck in a built-in call is abandoned.
const interruptGrace = 5 * time.Second

type javaScript struct {
	*source
	module *js.Module
	life   context.Context
	end    context.CancelFunc
}

func newJavaScript(s *source) interpreter {
	j := &javaScript{source: s}
	j.life, j.end = context.WithCancel(context.Background())
	return j
}

func (j *javaScript) begin(s *setup) (d declaration, err error) {
	var seed uint64
	if s != nil {
		seed = uint64(s.Seed)
	}
	return within(j, "to start", startLimit+time.Second, func() (d declaration, err error) {
		if j.module, err = js.Load(js.Options{Path: j.path, Limit: max(startLimit, j.Patience)}, j.Log, seed); err != nil {
			return d, err
		}
		context.AfterFunc(j.life, j.module.Close)
		if d, err = j.declared(); err == nil && s != nil && j.module.Has("setup") {
			err = j.module.Call("setup", nil, s)
		}
		return d, err
	})
}

func (j *javaScript) declared() (d declaration, err error) {
	var params map[string]autonomy.Param
	m := j.module
	if m.Get("params", &params) != nil {
		return d, fmt.Errorf("%s: exports.params must be like { speed: { default: 2, min: 0.5, max: 4 } }", j.path)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		param := params[name]
		param.Name = name
		d.Params = append(d.Params, param)
	}
	if m.Get("needs", &d.Needs) != nil {
		return d, fmt.Errorf(`%s: exports.needs must be like ["lidar"]`, j.path)
	}
	d.Drives = m.Has("drive")
	return d, errors.Join(m.Get("summary", &d.Summary), m.Get("follows", &d.Follows))
}

func (j *javaScript) drive(in input, limit time.Duration) (answer, error) {
	return within(j, "in drive", limit, func() (a answer, err error) {
		var returned json.RawMessage
		if err := j.module.Call("drive", &returned, in); err != nil {
			return a, err
		}
		if json.Unmarshal(returned, &a) != nil || !a.whole() {
			return a, fmt.Errorf("%s: drive must return { speed, steer }, and returned %.80s", j.path, returned)
		}
		return a, nil
	})
}

// within interrupts work that takes too long, and makes a [Fault] of its error.
func within[T any](j *javaScript, doing string, limit time.Duration, work func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return none, faultOf(err)
		}
		return result, nil
	case <-j.life.Done():
		return none, j.life.Err()
	case <-time.After(limit):
	}
	j.close()
	hang := js.Error{File: j.path}
	select {
	case err := <-done:
		if stuck, ok := errors.AsType[*js.Error](err); ok {
			hang = *stuck
		}
	case <-time.After(interruptGrace):
	}
	hang.Err = fmt.Errorf("it took more than %v %s", limit, doing)
	return none, faultOf(&hang)
}

func faultOf(err error) *Fault {
	fault := &Fault{Summary: err.Error()}
	if thrown, ok := errors.AsType[*js.Error](err); ok {
		fault.Traceback = thrown.Stack
	}
	return fault
}

func (j *javaScript) close() { j.end() }
