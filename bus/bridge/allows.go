package bridge

import (
	"encoding/json"

	"github.com/carctl/carctl/bus"
)

// Allows applies the bridge's rules to a message that comes by another way. It
// reports whether an inbound permit covers it and, if so, what Authorize says.
func (br *Bridge) Allows(from bus.Origin, address string, body json.RawMessage) (permitted bool, refusal error) {
	permitted = br.inbound.covering(address).admit(body)
	if authorize := br.options.Authorize; permitted && authorize != nil {
		refusal = authorize(from, address)
	}
	return permitted, refusal
}
