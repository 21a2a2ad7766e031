package js

import (
	goruntime "runtime"
	"sync"
)

// processors keeps scripts from taking turns with Go code.
//
// Go lets a busy goroutine run for 10 to 20 ms, and a goroutine that the network
// wakes queues behind every busy one. The interpreter cannot be made to yield.
// So each script raises GOMAXPROCS by one: Go code keeps all the processors that
// it had, and the kernel, which favours a thread that has slept, shares the cores.
var processors = processorLoan{seats: make(chan struct{}, max(16, goruntime.NumCPU()))}

type processorLoan struct {
	// seats bounds the scripts that run at one moment, and so the processors added.
	seats chan struct{}

	mu      sync.Mutex
	scripts int
}

func (p *processorLoan) add(scripts int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := min(p.scripts, cap(p.seats))
	p.scripts += scripts
	if change := min(p.scripts, cap(p.seats)) - before; change != 0 {
		goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(0) + change)
	}
}
