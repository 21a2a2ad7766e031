package launch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/carctl/carctl/node/conf"
	"github.com/carctl/carctl/node/module"
	"github.com/carctl/carctl/node/script"
	"github.com/carctl/carctl/runtime"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// deploy starts the modules and Go verticles, and then the scripts, which may use them.
func (r *Running) deploy(ctx context.Context) error {
	r.onClose(r.host.Close)
	if _, err := conf.Read(r.flags.Conf); err != nil && (!r.flags.Watch || !exists(r.flags.Conf)) {
		return err
	}
	for _, file := range r.flags.Files {
		// Even a watcher does not wait for a name that was mistyped.
		if _, err := os.Stat(file); err != nil && !r.isGo(file) {
			return errors.Join(err, r.verticleHint())
		}
	}
	if err := r.deployPlan(); err != nil {
		return err
	}
	for _, file := range r.flags.Files {
		if r.isScript(file) && ctx.Err() == nil {
			if err := r.deployScript(file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Running) isGo(name string) bool {
	return slices.ContainsFunc(r.app.Verticles, func(v Verticle) bool { return strings.EqualFold(v.Spec.Name, name) })
}

// isScript lets a Go verticle go before a program of the same name, which may be this one.
func (r *Running) isScript(file string) bool {
	return script.Is(file) || script.IsProgram(file) && !r.isGo(file)
}

func (r *Running) goNames() (names []string) {
	for _, v := range r.app.Verticles {
		names = append(names, v.Spec.Name)
	}
	return names
}

func (r *Running) verticleHint() error {
	if len(r.app.Verticles) == 0 {
		return nil
	}
	return errors.New("this program's Go verticles are " + strings.Join(r.goNames(), ", "))
}

// planned lists what the command line gives to the host.
func (r *Running) planned() []string {
	if len(r.flags.Files) == 0 {
		return r.goNames()
	}
	return slices.DeleteFunc(slices.Clone(r.flags.Files), r.isScript)
}

func (r *Running) readPlan() (p module.Plan, _ error) {
	if r.flags.Conf != "" {
		p.Sources = append(p.Sources, r.flags.Conf)
	}
	settings, err := conf.Read(r.flags.Conf)
	for _, name := range r.planned() {
		if r.isGo(name) {
			p.AddVerticle(module.Verticle{Main: name, Instances: r.flags.Instances, Worker: r.flags.Worker, Config: settings})
		} else {
			err = errors.Join(err, p.Add(name, settings))
		}
	}
	return p, err
}

func (r *Running) deployPlan() error {
	if len(r.planned()) == 0 {
		return nil
	}
	if r.flags.Watch {
		return r.watchPlan()
	}
	plan, err := r.readPlan()
	if err == nil {
		_, err = r.host.Apply(plan)
	}
	return err
}

func (r *Running) watchPlan() error {
	var (
		turn    sync.Mutex
		watcher *script.Watcher
		watched []string
	)
	reload := func() {
		turn.Lock()
		defer turn.Unlock()
		plan, err := r.readPlan()
		// What was read before it was watched is read again, in case it was saved in between.
		for !slices.Equal(plan.Sources, watched) {
			if watched = plan.Sources; watcher.Set(watched) != nil {
				r.log.Warn("some files cannot be watched, so a save may go unnoticed")
			}
			plan, err = r.readPlan()
		}
		var changes []module.Change
		if err == nil {
			changes, err = r.host.Apply(plan)
		}
		if err != nil {
			r.logLoad("the deployment", script.Status{Err: err, Outdated: len(r.host.Plan().Modules) > 0})
		} else {
			r.log.Info("deployed", "changes", changes)
		}
	}
	watcher, err := script.Watch(func() {
		turn.Lock()
		watched = nil // a folder may have been replaced by one of the same name
		turn.Unlock()
		reload()
	})
	if err != nil {
		return err
	}
	r.onClose(func() error {
		watcher.Close()
		return nil
	})
	reload()
	return nil
}

func (r *Running) scriptOptions(onError func(error)) script.Options {
	return script.Options{Python: r.flags.Python, Stdout: r.app.Stdout, OnError: onError}
}

var exportsDrive = regexp.MustCompile(`(?m)^exports\.drive\s*=`)

func isJavaScriptPilot(path string) bool {
	if !script.Is(path) {
		return false
	}
	text, _ := os.ReadFile(path) // its keeper reports a failure
	return exportsDrive.Match(text)
}

func (r *Running) deployScript(path string) error {
	f, name := r.flags, filepath.Base(path)
	keeper := &script.Keeper{Open: func(onError func(error)) (runtime.Spec, runtime.Factory, error) {
		options := r.scriptOptions(onError)
		options.Worker = f.Worker
		spec, factory, err := script.Open(path, options)
		settings, confErr := conf.Read(f.Conf)
		spec.Instances, spec.Config = f.Instances, settings.With(nil)
		return spec, factory, errors.Join(err, confErr)
	}}
	if f.Watch {
		keeper.Files = func() []string { return append(script.Files(path), f.Conf) }
	}
	keeper.OnStatus = func(_ *runtime.Context, s script.Status) {
		if f.Watch || s.Running && s.Err != nil {
			r.logLoad(name, s)
		}
	}
	d, err := r.Runtime.Deploy(script.KeeperSpec(name), runtime.Use(keeper))
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // which names the script itself
	}
	r.onClose(d.Undeploy)
	if isJavaScriptPilot(path) { // a Python one says so itself
		r.log.Info("this is a pilot; to let it drive, use `carctl race --pilot`, `sim --pilot` or `join`", "script", name)
	}
	go func() {
		if <-d.Done(); d.Err() != nil {
			r.fail(errors.Unwrap(d.Err()))
		}
	}()
	return nil
}

func (r *Running) logError(err error) { script.LogError(r.log, "a script has an error", err) }

func (r *Running) logLoad(name string, s script.Status) {
	switch {
	case s.Err == nil && s.Running:
		r.log.Info("loaded", "script", name, "version", s.Versions)
	case s.Err == nil:
		r.log.Info("ended", "script", name)
	case s.Outdated:
		script.LogError(r.log, name+" was not reloaded, and its old version still runs", s.Err)
	case s.Running:
		r.logError(s.Err)
	default:
		script.LogError(r.log, name+" is not running; mend it and save", s.Err)
	}
}
