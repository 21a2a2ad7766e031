package topic

import "github.com/carctl/carctl/bus"

// The Pi under the car. Every request but [PiStatus] fails, with the reason in
// plain words, unless the machine runs the carctl service, the car is disarmed,
// and no other is under way. While one is, the car refuses to arm.
var (
	// PiStatus answers at once with a [Pi], on any machine and in any state.
	PiStatus = bus.NewTopic[Empty]("pi.status")
	// PiShutdown powers the Pi off. It answers with an [Empty] just before; the
	// battery may be unplugged once the Pi's green light has stopped flashing.
	PiShutdown = bus.NewTopic[Empty]("pi.shutdown", bus.Mailbox(16))
	// PiWifiList answers with [Networks], within about ten seconds. The radio
	// cannot scan while it is the hotspot, so the list is then the one from just
	// before, and may be empty: let the owner type a name too.
	PiWifiList = bus.NewTopic[Empty]("pi.wifi.list", bus.Mailbox(16))
	// PiWifiJoin saves a network and moves the car to it. It answers with an
	// [Empty] first, since the page then loses the car, and finds it again on that
	// network at [Pi.Host]. If the car cannot join, it forgets the new password,
	// returns within about a minute to the network or hotspot that it was on, and
	// says why in [Pi.Problem].
	PiWifiJoin = bus.NewTopic[Join]("pi.wifi.join", bus.LocalOnly(), bus.Mailbox(16))
)

// PiRequests lists the addresses above, all of which a paired page may request.
var PiRequests = []string{PiStatus.Address(), PiShutdown.Address(), PiWifiList.Address(), PiWifiJoin.Address()}

// Pi says what can be managed, and where the car is. It is a few seconds old,
// and is not refreshed while the car is armed.
type Pi struct {
	Managed bool   `json:"managed"` // whether the machine runs the carctl service; if not, only Reason is set
	Reason  string `json:"reason"`  // why the machine, or only its Wi-Fi, cannot be managed
	Wifi    bool   `json:"wifi"`    // whether networks can be listed and joined
	Host    string `json:"host"`    // the car's name on any network, such as "buggy.local"
	Network string `json:"network"` // the name of the Wi-Fi that the car is on or offers; empty if none
	Hotspot bool   `json:"hotspot"` // whether that is the car's own
	Busy    string `json:"busy"`    // what is under way, in plain words; empty if nothing
	Problem string `json:"problem"` // why the last join, hotspot or shutdown failed; empty if it did not
}

// Networks lists the Wi-Fi in reach, strongest first, and then other saved networks.
type Networks struct {
	Networks []Network `json:"networks"`
}

// Network is one Wi-Fi network. Strangers choose its name: show it as text.
type Network struct {
	SSID    string `json:"ssid"`
	Signal  int    `json:"signal"`  // 0 .. 100; 0 for a saved network that was not seen
	Secured bool   `json:"secured"` // whether it was seen to need a password
	Known   bool   `json:"known"`   // whether it is saved, and so can be joined with no password
}

// Join names a network to join.
type Join struct {
	SSID     string `json:"ssid"`     // 1 to 32 bytes
	Password string `json:"password"` // 8 to 63 characters; empty for an open network, or to use the saved one
	Hidden   bool   `json:"hidden"`   // the network does not announce its name
}
