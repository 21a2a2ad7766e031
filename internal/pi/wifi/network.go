// Package wifi describes Wi-Fi networks to NetworkManager and to phones.
package wifi

import (
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
)

// Network is a WPA2 network, or an open one if it has no password.
type Network struct {
	SSID     string
	Password string
	Hidden   bool
}

// maxSSIDBytes is the longest that Wi-Fi allows a network's name to be.
const maxSSIDBytes = 32

var hexKey = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// Validate reports a name or password that no network can have.
func (n Network) Validate() error {
	if n.SSID == "" || len(n.SSID) > maxSSIDBytes || strings.Contains(n.SSID, "\x00") {
		return fmt.Errorf("a Wi-Fi name has 1 to %d bytes, none of them zero, and this one has %d", maxSSIDBytes, len(n.SSID))
	}
	if length := len(n.Password); length != 0 && (length < 8 || length > 63) && !hexKey.MatchString(n.Password) {
		return fmt.Errorf("a Wi-Fi password has 8 to 63 characters, and this one has %d; leave it empty for an open network", length)
	}
	return nil
}

// key is what WPA2 derives from the password, so that the password is stored nowhere.
func (n Network) key() string {
	if hexKey.MatchString(n.Password) {
		return n.Password
	}
	key, _ := pbkdf2.Key(sha1.New, n.Password, []byte(n.SSID), 4096, 32) // it fails only for other lengths
	return hex.EncodeToString(key)
}

// QR returns the text of a code that makes a phone join the network.
func (n Network) QR() string {
	escape := strings.NewReplacer(`\`, `\\`, `;`, `\;`, `,`, `\,`, `:`, `\:`, `"`, `\"`).Replace
	return "WIFI:T:WPA;S:" + escape(n.SSID) + ";P:" + escape(n.Password) + ";;"
}

// uuidOf formats a digest of some text as a UUID.
func uuidOf(text string) string {
	d := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x-%x-%x-%x-%x", d[:4], d[4:6], d[6:8], d[8:10], d[10:16])
}
