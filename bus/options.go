package bus

import "time"

// Defaults for options that are not given.
const (
	DefaultMailbox = 4096
	DefaultTimeout = 30 * time.Second
)

// TopicOption is an option of [NewTopic].
type TopicOption interface{ applyToTopic(*topicSettings) }

// ConsumerOption is an option of [Topic.Subscribe] and [Topic.Tap].
type ConsumerOption interface{ applyToConsumer(*consumerSettings) }

// SendOption is an option of a publish, send, request or reply.
type SendOption interface{ applyToEnvelope(*envelope) }

type topicSettings struct {
	policy    Policy
	exclusive bool
	localOnly bool
	sole      bool
	check     any // func(T) error
}

type consumerSettings struct {
	policy    Policy
	localOnly bool
	sole      bool
}

// Policy is a mailbox's bound, and what happens at it. The bound counts the
// messages that wait behind the batch being handled. A topic's policy is the
// default for its consumers.
type Policy struct {
	Size       int
	KeepLatest bool
}

// Mailbox holds n messages, and refuses more with [ErrMailboxFull].
func Mailbox(n int) Policy { return Policy{Size: max(n, 1)} }

// KeepLatest holds the newest n messages, and drops older ones.
func KeepLatest(n int) Policy { return Policy{Size: max(n, 1), KeepLatest: true} }

func (p Policy) applyToTopic(s *topicSettings)       { s.policy = p }
func (p Policy) applyToConsumer(s *consumerSettings) { s.policy = p }

type topicOption func(*topicSettings)

func (f topicOption) applyToTopic(s *topicSettings) { f(s) }

// Exclusive lets only the endpoint that holds the topic's [Topic.Claim] send or
// publish on it, and nobody while there is no claim. In a cluster, a node
// with no claim of its own hears the topic from the hub, and from no other.
func Exclusive() TopicOption { return topicOption(func(s *topicSettings) { s.exclusive = true }) }

// Check refuses, with [ErrInvalid], each body for which check returns an error.
func Check[T any](check func(T) error) TopicOption {
	return topicOption(func(s *topicSettings) { s.check = check })
}

// Scope is the type of [LocalOnly].
type Scope struct{}

// LocalOnly keeps a consumer from hearing other nodes, a message from reaching
// them, or a topic from doing either.
func LocalOnly() Scope { return Scope{} }

func (Scope) applyToTopic(s *topicSettings)       { s.localOnly = true }
func (Scope) applyToConsumer(s *consumerSettings) { s.localOnly = true }
func (Scope) applyToEnvelope(e *envelope)         { e.localOnly = true }

// Precedence is the type of [Sole].
type Precedence struct{}

// Sole makes a consumer take every message that is sent to its address, which
// other consumers then only overhear, as taps do. On a topic, it gives the hub's
// consumer that place on the other nodes too.
func Sole() Precedence { return Precedence{} }

func (Precedence) applyToTopic(s *topicSettings)       { s.sole = true }
func (Precedence) applyToConsumer(s *consumerSettings) { s.sole = true }

// Timeout is how long a request waits for its reply.
type Timeout time.Duration

func (t Timeout) applyToEnvelope(e *envelope) { e.timeout = time.Duration(t) }
