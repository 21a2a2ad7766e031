package inspect

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/carctl/carctl/bus"
)

// Confidential marks a declared topic's type as one whose messages are never shown.
type Confidential interface{ Confidential() }

var errNotOwner = errors.New("this needs the node's secret, and not a page's token: set CARCTL_TOKEN, or pair with the link that `carctl pair` shows on that machine")

// private addresses are the runtime's own, and are neither listed, shown nor sent to.
func private(address string) bool { return strings.HasPrefix(address, "bus.private.") }

func confidential(address string) bool {
	t := bus.Topics()[address]
	return private(address) || t != nil && t.Implements(reflect.TypeFor[Confidential]())
}

func (s *Server) seeing(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.options.AllMaySee || s.options.Owner(r) {
			next(w, r)
		} else {
			http.Error(w, errNotOwner.Error(), http.StatusForbidden)
		}
	}
}

// maySend gives everybody what the bridge gives. Beyond that, the owner may
// reach only addresses that the program has no part in, and so the parts of a
// car trust their inputs as before, on whichever node the message enters.
func (s *Server) maySend(r *http.Request, from bus.Origin, address string, body json.RawMessage) error {
	if permitted, refusal := s.options.Bridge.Allows(from, address, body); permitted {
		return refusal
	}
	family := familyOf(address)
	for declared := range bus.Topics() {
		if familyOf(declared) == family {
			return fmt.Errorf("%q and the addresses below it belong to the program, and no permit of the bridge covers %s (`carctl run` takes --permit)", family, address)
		}
	}
	if !s.options.Owner(r) {
		return fmt.Errorf("no permit of the bridge covers %s, so %w", address, errNotOwner)
	}
	return nil
}

// familyOf returns an address's first word. A program also uses addresses that
// it does not declare, such as one for each instance, beside those that it does.
func familyOf(address string) string {
	family, _, _ := strings.Cut(address, ".")
	return family
}
