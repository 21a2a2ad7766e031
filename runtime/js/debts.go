package js

import (
	"container/list"
	"sync"
)

// debts are the requests whose handlers have not ended. If the script is
// interrupted or stopped, they fail at once and do not wait for their time-outs.
type debts struct {
	mu   sync.Mutex
	open list.List // of func(error), oldest first, so that lockstep repeats
}

// add notes how to fail a request, until paid is called.
func (d *debts) add(fail func(error)) (paid func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	debt := d.open.PushBack(fail)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.open.Remove(debt)
	}
}

func (d *debts) failAll(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.open.Len() > 0 {
		d.open.Remove(d.open.Front()).(func(error))(err)
	}
}
