// Package placement lets the heavy part of a verticle run on another node, and
// come home without a pause when that node fails.
//
// A movable verticle keeps a [Seat] at home, through which it gives its [Job]
// each input. A [Lender] on another node offers to run jobs, and the [Planner]
// at home says which go there. Each output comes back with a checkpoint, so the
// job at home is never behind by more than the inputs that are still unanswered.
package placement

import "github.com/carctl/carctl/bus"

// Job is a state that each input moves on, giving an output. Its inputs and
// outputs travel as CBOR. If it is an [io.Closer], a lender closes it when done.
type Job[In, Out any] interface {
	Step(In) Out
	// Checkpoint returns the job's state. Unless whole is set, it may leave out
	// what its last checkpoint or restore had.
	Checkpoint(whole bool) []byte
	// Restore takes the checkpoints of a twin, in order.
	Restore([]byte) error
}

// What anyone may see of placement, and ask of it.
var (
	// States is published on the planner's own node, on change and each second.
	States = bus.NewTopic[State]("cluster.state", bus.KeepLatest(1), bus.Exclusive())
	// Holds keeps a movable verticle at home, or lets it go again. It answers with the [State].
	Holds = bus.NewTopic[Hold]("cluster.hold", bus.Mailbox(64))
	// Guests is published on the planner's own node whenever the list changes.
	Guests = bus.NewTopic[[]Guest]("placement.guests", bus.KeepLatest(1))
)

// State says which nodes there are, and what runs where.
type State struct {
	Self      string            `json:"self"`
	Nodes     []string          `json:"nodes"`     // Self first
	Placement map[string]string `json:"placement"` // the node of each verticle
	Movable   []string          `json:"movable"`
	Held      []string          `json:"held"`  // movable, but kept at home
	Links     map[string]Report `json:"links"` // to each other node
}

// Report describes the link to a node.
type Report struct {
	RoundTripMS float64 `json:"round_trip_ms"`
	// Note says why the node is given no more work at present.
	Note string `json:"note"`
}

// Hold is a user's wish for one movable verticle.
type Hold struct {
	Verticle string `json:"verticle"`
	Held     bool   `json:"held"`
}

// Guest is a job that only a lender has.
type Guest struct {
	Name, About string
	Lender      string
}

// How seats, lenders and the planner talk.
var (
	offers    = bus.NewTopic[offer]("placement.offer", bus.Mailbox(256))
	standings = bus.NewTopic[standing]("placement.standing")
)

// offer is repeated by a lender, and answered with its [Terms].
type offer struct {
	Lender  string            // random, and the same for as long as the lender runs
	Kinds   map[string]string // the About of each, by name
	Leaving bool
}

// Terms is what a lender is told of its offer.
type Terms struct {
	Running []string // the verticles whose jobs are there now
	Notes   []string // why others are not
}

// standing is sent by a seat as it starts, and whenever its job moves.
type standing struct {
	Name, About string
	Guest, Gone bool
	Lender      string // where the job is; empty at home
	// Left is a lender that has just failed it, for the reason in Fault.
	Left, Fault string
}

// assignments tell a seat which lender to move to, or with "" to come home.
func assignments(name string) bus.Topic[string] { return bus.At[string]("placement.assign." + name) }

// order is a seat's request to a lender. One with neither Setup nor Input ends the job.
type order struct {
	Setup   []byte
	State   []byte // a whole checkpoint, with the first input
	Input   []byte
	Tracked bool // a checkpoint is wanted back
}

type result struct{ Output, Checkpoint []byte }

func orders(lender, name string) bus.Topic[order] {
	return bus.At[order]("placement.run." + lender + "." + name)
}
