package shared

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
)

// storeTopic is where the hub serves its members. No bridge passes an address with this prefix.
var storeTopic = bus.NewTopic[request]("bus.private.shared", bus.Mailbox(1<<16))

type operation uint8

const (
	opGet operation = iota
	opWrite
	opWriteIfEqual
	opWriteIfPresent
	opAdd
	opSize
	opKeys
	opEntries
	opClear
	opLock
	opUnlock
	opRenew
)

// kind keeps a map apart from a set of the same name.
type kind uint8

const (
	kindMap kind = iota
	kindSet
	kindCounters // one collection, with a key for each counter
)

// absent stands for no value: JSON text is never empty.
const absent = ""

type request struct {
	Op       operation
	Kind     kind
	Name     string
	Key      string
	Value    string
	Expected string
	Delta    int64
	Duration time.Duration // a value's life, or the wait for a lock
	Ticket   uint64
	Tickets  []uint64
}

func (r request) check() error {
	if r.Duration < 0 {
		return fmt.Errorf("%w: the duration %v is negative", ErrInvalid, r.Duration)
	}
	if size := max(len(r.Value), len(r.Expected)); size > MaxValueBytes {
		return fmt.Errorf("%w: a value of %d bytes is larger than %d", ErrLimit, size, MaxValueBytes)
	}
	if r.Kind > kindCounters {
		return fmt.Errorf("%w: unknown kind of data %d", ErrInvalid, r.Kind)
	}
	return cmp.Or(checkText("a name", r.Name), checkText("a key or member", r.Key))
}

type reply struct {
	Value   string // what the key held before a write
	Written bool
	Number  int64 // a size, a counter's value, or a lock's token
	Keys    []string
	Values  []string
	Tickets []uint64 // those of a renewal that the hub does not know
}

// answer ends a request, once.
type answer func(reply, error)

// failures are the errors that keep their identity across a link, with their index as code.
var failures = []error{ErrHubAway, ErrLimit, ErrInvalid, ErrLockBusy}

func answerTo(m bus.Message[request]) answer {
	return func(r reply, err error) {
		if err == nil {
			m.Reply(r)
			return
		}
		m.Fail(slices.IndexFunc(failures, func(known error) bool { return errors.Is(err, known) }), err.Error())
	}
}

// hubError is a failure as the hub worded it.
type hubError struct {
	cause   error
	message string
}

func (e hubError) Error() string { return e.message }
func (e hubError) Unwrap() error { return e.cause }

// fromBus turns the failure of a request to the hub into one of this package's errors.
func fromBus(err error) error {
	failure, refused := errors.AsType[*bus.Failure](err)
	switch {
	case err == nil:
		return nil
	case refused && failure.Code >= 0 && failure.Code < len(failures):
		return hubError{failures[failure.Code], failure.Message}
	case errors.Is(err, bus.ErrMailboxFull):
		return fmt.Errorf("%w: too many operations wait for the hub; let some finish first (%w)", ErrLimit, err)
	default:
		return fmt.Errorf("%w; try again when it is back (%w)", ErrHubAway, err)
	}
}
