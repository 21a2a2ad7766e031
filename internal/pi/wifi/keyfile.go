package wifi

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"regexp"
	"strings"
)

// The car's own network.
const (
	// HotspotAddress is the car's address on its hotspot.
	HotspotAddress = "10.42.0.1"
	// HotspotUUID names the hotspot's profile on every car.
	HotspotUUID = "6c1f0b52-7a0e-4c1d-9d3b-ca7c71000001"
)

// Hotspot returns a car's own network. Its password follows from the secret,
// and does not give the secret away.
func Hotspot(host, secret string) Network {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("hotspot password"))
	ssid := "carctl-" + host
	return Network{
		SSID:     ssid[:min(len(ssid), maxSSIDBytes)],
		Password: strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:14]),
	}
}

// Keyfile returns the name and text of NetworkManager's profile for joining the network.
func (n Network) Keyfile() (name string, text []byte) {
	uuid := uuidOf(n.SSID)
	id := "carctl-wifi-" + uuid[:8]
	// The priority puts it ahead of an older profile, which may have an older password.
	text = fmt.Appendf(nil, `[connection]
id=%s
uuid=%s
type=wifi
autoconnect-priority=1

[wifi]
ssid=%s
hidden=%t

[ipv4]
method=auto

[ipv6]
method=auto
`, id, uuid, keyfileSSID(n.SSID), n.Hidden)
	if n.Password != "" {
		text = fmt.Appendf(text, "\n[wifi-security]\nkey-mgmt=wpa-psk\npsk=%s\n", n.key())
	}
	return id + ".nmconnection", text
}

// HotspotKeyfile is [Network.Keyfile] for offering the network. Channel 6 is
// allowed in every country. Protected management frames are off, since the
// radio of some Pis fails to start an access point with them.
func (n Network) HotspotKeyfile() (name string, text []byte) {
	return "carctl-hotspot.nmconnection", fmt.Appendf(nil, `[connection]
id=carctl-hotspot
uuid=%s
type=wifi
autoconnect=false

[wifi]
ssid=%s
mode=ap
band=bg
channel=6

[wifi-security]
key-mgmt=wpa-psk
proto=rsn;
pairwise=ccmp;
group=ccmp;
pmf=1
psk=%s

[ipv4]
method=shared
address1=%s/24

[ipv6]
method=disabled
`, HotspotUUID, keyfileSSID(n.SSID), n.key(), HotspotAddress)
}

var plainSSID = regexp.MustCompile(`^[\w.-]+( [\w.-]+)*$`)

// keyfileSSID writes any but a plain name as a list of bytes, which needs no escapes.
func keyfileSSID(ssid string) string {
	if plainSSID.MatchString(ssid) {
		return ssid
	}
	var list strings.Builder
	for _, b := range []byte(ssid) {
		fmt.Fprintf(&list, "%d;", b)
	}
	return list.String()
}
