package runtime

import (
	"container/list"
	"sync"
)

// Defer calls release when the instance is released, however that comes about,
// and before its undeployment returns; or at once, if that has happened. The
// newest is called first. It runs off the verticle's loop, and must not block.
// Calling cancel withdraws it.
func (c *Context) Defer(release func()) (cancel func()) {
	d := &c.deferred
	d.mu.Lock()
	if d.over {
		d.mu.Unlock()
		release()
		return func() {}
	}
	defer d.mu.Unlock()
	place := d.releases.PushBack(release)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if !d.over {
			d.releases.Remove(place)
		}
	}
}

type deferred struct {
	mu       sync.Mutex
	over     bool
	releases list.List
}

func (d *deferred) run(c *Context) {
	d.mu.Lock()
	d.over = true
	d.mu.Unlock()
	for d.releases.Len() > 0 {
		release := d.releases.Remove(d.releases.Back()).(func())
		_ = c.guarded(func() error { release(); return nil }) // a panic has been logged
	}
}
