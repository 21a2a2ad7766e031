package car

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/autonomy"
	pilotscript "github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/node/conf"
	"github.com/carctl/carctl/node/script"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	scriptStatusPeriod = 500 * time.Millisecond
	// scriptStopLimit keeps a stuck script from holding up a change of settings, or the car's shutdown.
	scriptStopLimit = 500 * time.Millisecond
	maxErrorBytes   = 4 << 10
)

func scripting(o Options) (feature, error) {
	f, listed := feature{outbound: permits(topic.ScriptStatus)}, o.Scripts
	if listed.From == "" {
		listed = ScriptsOptions{o.Config.Scripts, o.Path}
	}
	for _, file := range listed.Config.Verticles {
		f.parts = append(f.parts, listed.verticle(file))
	}
	taken := map[string]bool{}
	for _, d := range autonomy.Registered() {
		taken[d.Name] = true
	}
	for _, file := range listed.Config.Pilots {
		name := pilotName(file)
		switch {
		case taken[name]:
			f.parts = append(f.parts, refusedScript(file, fmt.Errorf("%s: there is already a pilot called %s; rename the file", file, name)))
		case !slices.ContainsFunc(o.Piloting.Pilots, func(d autonomy.Definition) bool { return d.Name == name }): // else it was given already
			f.parts = append(f.parts, listed.pilot(file, o))
		}
		taken[name] = true
	}
	return f, nil
}

// listedScript keeps one script running, and tells the page how it does.
type listedScript struct {
	script.Keeper
	status topic.Script
	// prepare, if set, runs before the script is loaded.
	prepare func(*runtime.Context)
}

func (l *listedScript) Start(c *runtime.Context) error {
	if l.prepare != nil {
		l.prepare(c)
	}
	l.OnStatus = l.note
	c.Every(scriptStatusPeriod, func() { _ = topic.ScriptStatus.Publish(c, l.status) }) // it keeps the latest
	return l.Keeper.Start(c)
}

func (l *listedScript) note(c *runtime.Context, s script.Status) {
	text := ""
	if s.Err != nil {
		text = script.Describe(s.Err)
	}
	if len(text) > maxErrorBytes { // a traceback has its cause at either end
		text = strings.ToValidUTF8(text[:maxErrorBytes/2]+"\n…\n"+text[len(text)-maxErrorBytes/2:], "")
	}
	if text != "" && text != l.status.Error {
		script.LogError(c.Log(), l.status.File+" has an error", s.Err)
	}
	l.status.Running, l.status.Version, l.status.Error, l.status.Outdated = s.Running, s.Versions, text, s.Outdated
}

func refusedScript(file string, why error) part {
	l := &listedScript{status: topic.Script{File: file}}
	l.Files = func() []string { return nil }
	l.Open = func(func(error)) (runtime.Spec, runtime.Factory, error) { return runtime.Spec{}, nil, why }
	return part{script.KeeperSpec(filepath.Base(file)), l}
}

func (s ScriptsOptions) verticle(file string) part {
	path, settings := beside(s.From, file), beside(s.From, s.Config.Conf)
	l := &listedScript{status: topic.Script{File: file}}
	l.Files = func() []string { return append(script.Files(path), settings) }
	l.Open = func(onError func(error)) (runtime.Spec, runtime.Factory, error) {
		spec, factory, err := script.Open(path, script.Options{Python: s.Config.interpreter(s.From), OnError: onError, StopLimit: scriptStopLimit})
		values, confErr := conf.Read(settings)
		spec.Config = values.With(nil)
		return spec, factory, errors.Join(err, confErr)
	}
	return part{script.KeeperSpec(filepath.Base(path)), l}
}

func (s ScriptsOptions) pilot(file string, o Options) part {
	path, name, course := beside(s.From, file), pilotName(file), &latestCourse{course: o.Piloting.Course}
	l := &listedScript{status: topic.Script{File: file, Pilot: name}, prepare: course.follow}
	// The gate disarms when the engaged pilot's name is offered by a new verticle.
	l.Alone = true
	l.Files = func() []string { return script.Files(path) }
	l.Open = func(onError func(error)) (runtime.Spec, runtime.Factory, error) {
		d, err := pilotscript.Load(path, pilotscript.Options{Python: s.Config.interpreter(s.From), OnFault: func(f *pilotscript.Fault) { onError(f) }})
		if err != nil {
			return runtime.Spec{}, nil, err
		}
		values := o.Config.Pilots[name]
		if saved, err := Load(o.Path); err == nil { // the page may have saved others since the car started
			values = saved.Pilots[name]
		}
		if _, err := d.Tune(d.Defaults(), values); err != nil {
			return runtime.Spec{}, nil, fmt.Errorf("[pilots.%s] in car.toml does not fit %s: %w", name, file, err)
		}
		return runtime.Spec{Name: d.VerticleName(), Worker: true}, func() runtime.Verticle {
			return &autonomy.Verticle{
				Definition: d, Chassis: o.Config.drivenChassis(), Fitted: fitted(o.Config), Course: course.now(),
				Values: values, Save: saveTuning(o.Path, name),
			}
		}, nil
	}
	// With the pilot's own name, no laptop's pilot is seated beside it.
	return part{runtime.Spec{Name: autonomy.Definition{Name: name}.VerticleName()}, l}
}

// latestCourse is what a reloaded pilot starts with.
type latestCourse struct {
	mu     sync.Mutex
	course autonomy.Course
}

func (l *latestCourse) follow(c *runtime.Context) {
	change := func(f func()) {
		l.mu.Lock()
		defer l.mu.Unlock()
		f()
	}
	autonomy.NewCourse.Tap(c, func(m bus.Message[autonomy.Course]) { change(func() { l.course = m.Body }) }, bus.LocalOnly())
	place := func(at topic.Pose) {
		change(func() { l.course.Start = &autonomy.Pose{Point: autonomy.Point{X: at.X, Y: at.Y}, Yaw: at.Yaw} })
	}
	topic.PilotHint.Tap(c, func(m bus.Message[topic.Pose]) { place(m.Body) })
	topic.PilotPose.Tap(c, func(m bus.Message[topic.Estimate]) { place(m.Body.Pose) })
}

func (l *latestCourse) now() autonomy.Course {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.course
}
