package js

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja_nodejs/require"
)

// maxCalls bounds the depth of a script's calls. Unwinding those that pass
// through built-ins takes a time that grows with its square.
const maxCalls = 2000

// engine is one interpreter, with require and console. One goroutine at a time uses it.
type engine struct {
	Options
	vm         *goja.Runtime
	log        *slog.Logger
	main       string // the absolute path of the script
	registry   *require.Registry
	modules    *require.RequireModule
	sources    map[string]string
	builtins   builtins
	runStep    goja.Callable
	step       func()
	rejected   map[*goja.Promise]rejection // in this turn, and without a handler so far
	rejections int
	broken     error // what ended a turn half way; nothing runs after it

	realTime bool
	watchdog *time.Timer
	// stuck is told, off the loop, of a turn that an interrupt could not end.
	stuck func(error)

	mu       sync.Mutex
	deadline time.Time // of the turn under way; zero between turns
	overdue  bool
	closed   bool
	// heapLimit is what the heap may grow to in this turn; zero until the turn's first check.
	heapLimit uint64
}

type rejection struct {
	order  int
	reason goja.Value
	at     []goja.StackFrame
}

func newEngine(o Options, log *slog.Logger, realTime bool) (*engine, error) {
	main, err := filepath.Abs(o.Path)
	if err == nil {
		main, err = filepath.EvalSymlinks(main)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the script: %w", err)
	}
	o.Limit = cmp.Or(o.Limit, DefaultLimit)
	e := &engine{Options: o, vm: goja.New(), log: log, main: main, realTime: realTime, stuck: func(error) {}}
	e.MemoryLimit = cmp.Or(o.MemoryLimit, DefaultMemoryLimit)
	e.rejected = map[*goja.Promise]rejection{}
	e.vm.SetMaxCallStackSize(maxCalls)
	e.vm.SetPromiseRejectionTracker(e.trackRejection)
	e.builtins = findBuiltins(e.vm)
	e.runStep, _ = goja.AssertFunction(e.framed(func(goja.Value) { e.step() }))
	e.installSizeChecks()
	e.installRequire()
	e.installConsole()
	e.watchdog = time.AfterFunc(o.Limit, e.checkTurn)
	if realTime {
		processors.add(1)
	}
	return e, nil
}

// turn runs step, which may throw by panicking, and the promise jobs that
// follow from it. It returns what was thrown, or else left rejected.
func (e *engine) turn(step func()) error {
	if e.broken != nil {
		return e.broken
	}
	if !e.begin() {
		return errStopped
	}
	defer e.end()
	err := e.enter(step)
	if err == nil && len(e.rejected) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Values(e.rejected)), func(x, y rejection) int { return x.order - y.order })
		err = e.describe(first.reason, first.at, "unhandled rejection: ")
	}
	clear(e.rejected)
	if thrown, ok := err.(*goja.Exception); ok { //nolint:errorlint // only the interpreter's own, unwrapped
		err = e.describe(thrown.Value(), thrown.Stack(), "")
	}
	if interrupt, ok := errors.AsType[*goja.InterruptedError](err); ok {
		e.broken = e.located(interrupt.Unwrap(), interrupt.Stack())
	} else if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		e.broken = e.located(fmt.Errorf("%w: calls are nested more than %d deep; look for recursion without an end", ErrInterrupted, maxCalls), overflow.Stack())
	}
	return cmp.Or(e.broken, err)
}

// enter runs step in the interpreter and then, unless that is running already, the promise jobs.
func (e *engine) enter(step func()) error {
	e.step = step
	_, err := e.runStep(nil)
	e.step = nil
	return err
}

// framed wraps f in a script's function. Without one on its stack, the
// interpreter would take each call that f makes for the end of the turn.
func (e *engine) framed(f func(goja.Value)) goja.Value {
	return call(e.builtins.frame, nil, e.vm.ToValue(func(c goja.FunctionCall) goja.Value {
		f(c.Argument(0))
		return goja.Undefined()
	}))
}

func (e *engine) trackRejection(p *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionHandle {
		delete(e.rejected, p)
		return
	}
	e.rejections++
	e.rejected[p] = rejection{e.rejections, p.Result(), e.here()}
}

// begin starts a turn's clock, and reports false if the engine is closed.
func (e *engine) begin() bool {
	if e.realTime {
		processors.seats <- struct{}{}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		e.leaveSeat()
		return false
	}
	now := time.Now()
	e.deadline, e.heapLimit = now.Add(e.Limit), 0
	e.watchdog.Reset(min(e.Limit, heapPeriod))
	if err := heap.check(now); err != nil {
		e.vm.Interrupt(err)
	}
	return true
}

func (e *engine) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.watchdog.Stop()
	e.deadline, e.overdue = time.Time{}, false
	e.vm.ClearInterrupt() // one that came just too late
	e.leaveSeat()
	if e.closed && e.realTime {
		processors.add(-1)
	}
}

func (e *engine) leaveSeat() {
	if e.realTime {
		<-processors.seats
	}
}

// checkTurn interrupts a turn that has run out of time or memory. The interpreter
// notices between instructions, so if it comes round again, one of those is stuck.
func (e *engine) checkTurn() {
	e.mu.Lock()
	running := !e.deadline.IsZero()
	stuck := running && e.overdue && !time.Now().Before(e.deadline)
	if running && !e.overdue {
		wait := heapPeriod
		if err := e.excess(); err != nil {
			e.vm.Interrupt(err)
			wait = max(e.Limit, DefaultLimit)
			e.overdue, e.deadline = true, time.Now().Add(wait)
		}
		e.watchdog.Reset(wait)
	}
	e.mu.Unlock()
	if stuck {
		e.stuck(e.located(fmt.Errorf("%w: it is stuck in one built-in call, such as a regular expression that backtracks", ErrInterrupted), nil))
	}
}

// excess says what the turn under way has taken too much of, if anything.
func (e *engine) excess() error {
	now := time.Now()
	if !now.Before(e.deadline) {
		return fmt.Errorf("%w: it ran for %v without returning; split long work with setTimeout", ErrInterrupted, e.Limit)
	}
	used, live := readHeap()
	if e.heapLimit == 0 {
		e.heapLimit = max(used, 2*live) + e.MemoryLimit // garbage alone may double the heap
	}
	if used > e.heapLimit {
		go collectSoon()
		return fmt.Errorf("%w: it took more than %d MiB of memory without returning", ErrInterrupted, e.MemoryLimit>>20)
	}
	return heap.check(now)
}

// close interrupts a turn that is under way, and refuses others. It is safe from any goroutine.
func (e *engine) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	e.closed = true
	e.watchdog.Stop()
	if !e.deadline.IsZero() {
		e.vm.Interrupt(errStopped)
	} else if e.realTime {
		processors.add(-1)
	}
}
