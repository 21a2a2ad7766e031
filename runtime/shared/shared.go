// Package shared lets verticles share maps, sets, counters and locks: within one
// process through [Local], or with every node of a cluster through [Cluster].
//
// Values are copied in and out as JSON, so a verticle never sees another's
// memory, and Go and JavaScript can read each other's values. Each operation is
// atomic, and those that a verticle makes in one scope take effect in order.
// The data lives in memory only.
package shared

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/carctl/carctl/runtime"
)

// The ways in which an operation can fail. Test for them with [errors.Is].
var (
	// ErrHubAway means that the hub, which keeps cluster-wide data, gave no
	// answer. If the link broke just then, the operation may have taken effect.
	ErrHubAway = errors.New("shared: the cluster's hub cannot be reached")
	// ErrLimit means that a limit would be passed. Nothing has changed.
	ErrLimit = errors.New("shared: over a limit")
	// ErrInvalid means that a name, key, value or duration cannot be used.
	ErrInvalid = errors.New("shared: invalid")
	// ErrLockBusy means that a lock did not come free within the wait.
	ErrLockBusy = errors.New("shared: the lock is held by another")
)

// Limits. An entry counts as its key, its value as JSON, and 64 bytes.
const (
	MaxKeyBytes        = 1 << 10   // of a name, a key, or a set's member as JSON
	MaxValueBytes      = 256 << 10 // as JSON
	MaxCollectionBytes = 4 << 20   // of one map or set, and of all counters
	MaxScopeBytes      = 32 << 20  // of all local data, and of all cluster-wide data
	MaxLocks           = 10_000    // held or waited for, in one scope

	entryOverhead = 64
)

// answerTimeout is how long a member waits for the hub to answer.
const answerTimeout = 5 * time.Second

// Scope is a verticle's way to one body of shared data. Maps, sets, counters and
// locks each have their own names in it, and exist from their first use.
type Scope struct {
	c           *runtime.Context
	keeper      *keeper
	clusterWide bool
}

// Local is the data of this process's runtime. It never leaves the process.
func Local(c *runtime.Context) Scope { return Scope{c: c, keeper: keeperOf(c.Bus())} }

// Cluster is the data of the whole cluster, which its hub keeps. A process that
// is in no cluster keeps it itself, apart from its [Local] data.
func Cluster(c *runtime.Context) Scope {
	return Scope{c: c, keeper: keeperOf(c.Bus()), clusterWide: true}
}

// ask makes a request, unless it could not be built, and reads the reply on the verticle's loop.
func ask[R any](s Scope, r request, err error, read func(reply) (R, error)) runtime.Future[R] {
	answer, complete := runtime.NewPromise[reply](s.c)
	if err == nil {
		err = r.check()
	}
	if err != nil {
		complete(reply{}, err)
	} else {
		s.keeper.do(s.clusterWide, r, complete)
	}
	return runtime.Map(answer, read)
}

func checkText(what, text string) error {
	if len(text) > MaxKeyBytes {
		return fmt.Errorf("%w: %s of %d bytes is longer than %d", ErrLimit, what, len(text), MaxKeyBytes)
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("%w: %s must be UTF-8 text, which %q is not", ErrInvalid, what, text)
	}
	return nil
}
