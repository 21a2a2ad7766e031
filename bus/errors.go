package bus

import (
	"errors"
	"fmt"
)

// The ways in which a message can fail. Test for them with [errors.Is].
var (
	ErrNoHandlers  = errors.New("bus: no handlers")
	ErrTimeout     = errors.New("bus: timed out waiting for a reply")
	ErrRecipient   = errors.New("bus: the recipient failed")
	ErrMailboxFull = errors.New("bus: mailbox full")
	ErrInvalid     = errors.New("bus: invalid body")
	ErrExclusive   = errors.New("bus: the topic has an exclusive publisher")
	ErrClosed      = errors.New("bus: the endpoint is closed")
)

// Failure is what a recipient passed to [Message.Fail], or its handler's panic.
// It matches [ErrRecipient].
type Failure struct {
	Code    int // -1 for a panic
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Unwrap returns [ErrRecipient].
func (f *Failure) Unwrap() error { return ErrRecipient }

func invalid(address string, cause error) error {
	return fmt.Errorf("%w for %s: %w", ErrInvalid, address, cause)
}
