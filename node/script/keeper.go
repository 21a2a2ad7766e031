package script

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// Status is how a script is doing.
type Status struct {
	Running bool
	// Versions counts the times that it has been loaded and has started.
	Versions int
	// Err is its latest error, since it last started.
	Err error
	// Outdated means that Err kept a saved version from replacing the one that runs.
	Outdated bool
}

// Keeper is a verticle that runs a script as its child, and can replace it when
// it is saved. The old version stays until the new one has started.
type Keeper struct {
	// Open loads the script, and may block. Its errors while it runs go to onError.
	Open func(onError func(error)) (runtime.Spec, runtime.Factory, error)
	// Files lists the files whose saving reloads the script. With nil, the keeper
	// starts only if the script does, and fails when it fails. Otherwise it starts
	// at once, and waits for a broken script to be mended.
	Files func() []string
	// Alone stops the old version once the new one has loaded, and before that starts.
	Alone bool
	// OnStatus, if set, is called on the keeper's loop after each change.
	OnStatus func(*runtime.Context, Status)

	c       *runtime.Context
	watcher *Watcher
	started func(error) // ends the keeper's own start
	current *version
	status  Status
	loading bool
	again   bool // a save came during the load
}

// KeeperSpec is how to deploy the keeper of a script. Its start lasts as long as the script's may.
func KeeperSpec(name string) runtime.Spec {
	return runtime.Spec{Name: "keeper of " + name, StartTimeout: time.Hour}
}

// version is one load of the script.
type version struct {
	spec       runtime.Spec
	factory    runtime.Factory
	deployment *runtime.Deployment
	early      error // reported while it started
}

// Start loads the script.
func (k *Keeper) Start(c *runtime.Context) error {
	k.c, k.started = c, func(error) {}
	if k.Files == nil {
		k.started = c.Hold()
	} else if watcher, err := Watch(func() { c.Post(k.load) }); err != nil {
		c.Log().Warn("the script will not be reloaded when it is saved", "error", err)
	} else {
		k.watcher = watcher
		context.AfterFunc(c.Lifetime(), watcher.Close)
	}
	k.load()
	return nil
}

func (k *Keeper) load() {
	if k.again = k.loading; k.again {
		return
	}
	k.loading = true
	v := new(version)
	runtime.RunBlocking(k.c, func(context.Context) (_ struct{}, err error) {
		if k.watcher != nil {
			if err := k.watcher.Set(k.Files()); err != nil {
				k.c.Log().Warn("a save may go unnoticed", "error", err)
			}
		}
		v.spec, v.factory, err = k.Open(func(err error) { k.c.Post(func() { k.erred(v, err) }) })
		return struct{}{}, err
	}, func(_ struct{}, err error) {
		switch {
		case err != nil:
			k.loaded(err)
		case k.Alone:
			k.retire(func() { k.deploy(v) })
		default:
			k.deploy(v)
		}
	})
}

// portTaken is how Unix and Windows say it. A child process can only pass on the words.
var portTaken = regexp.MustCompile(`(?i)address already in use|only one usage of each socket address`)

func (k *Keeper) deploy(v *version) {
	k.c.Deploy(v.spec, v.factory, func(d *runtime.Deployment, err error) {
		switch {
		case err == nil:
			k.retire(func() { k.adopt(v, d) })
		case k.current != nil && (errors.Is(err, bus.ErrExclusive) || portTaken.MatchString(err.Error())):
			// The old version may hold the very thing that the new one needs.
			k.retire(func() {
				v.early = nil
				k.deploy(v)
			})
		default:
			k.loaded(err)
		}
	})
}

// retire stops the version that runs, if there is one.
func (k *Keeper) retire(then func()) {
	old := k.current
	if k.current = nil; old == nil {
		then()
		return
	}
	k.c.Undeploy(old.deployment, func(err error) {
		if err != nil {
			k.c.Log().Warn("the script's old version did not stop cleanly", "error", err)
		}
		then()
	})
}

func (k *Keeper) adopt(v *version, d *runtime.Deployment) {
	v.deployment, k.current = d, v
	k.status.Versions++
	go func() {
		<-d.Done()
		k.c.Post(func() { k.ended(v) })
	}()
	k.loaded(nil)
}

func (k *Keeper) loaded(err error) {
	k.loading = false
	k.status.Err, k.status.Outdated = err, err != nil && k.current != nil
	if err == nil {
		k.status.Err = k.current.early
	}
	k.report()
	k.started(err)
	if k.again {
		k.load()
	}
}

func (k *Keeper) erred(v *version, err error) {
	if v.early = err; v == k.current && !k.status.Outdated {
		k.status.Err = err
		k.report()
	}
}

func (k *Keeper) ended(v *version) {
	if v != k.current {
		return
	}
	k.current, k.status.Outdated = nil, false
	if err := v.deployment.Err(); err != nil {
		if k.status.Err = err; k.Files == nil {
			k.c.Fail(err)
		}
	}
	k.report()
}

func (k *Keeper) report() {
	if k.status.Running = k.current != nil; k.OnStatus != nil {
		k.OnStatus(k.c, k.status)
	}
}
