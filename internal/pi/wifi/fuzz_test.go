package wifi

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
)

// Whatever a neighbour calls a network, it is one row of the scan and one line of a profile.
func FuzzANameStaysAName(f *testing.F) {
	f.Add("a:b\n[wifi]\\;", "6869:80:WPA2\n::\nzz:x:")
	f.Fuzz(func(t *testing.T, ssid, otherLines string) {
		if (Network{SSID: ssid}).Validate() != nil {
			return
		}
		seen := sightings(splitRows(hex.EncodeToString([]byte(ssid))+":70:WPA2\n"+otherLines, 3))
		if len(seen) == 0 || seen[0] != (Sighting{ssid, 70, true}) {
			t.Errorf("saw %+v", seen)
		}
		_, plain := Network{SSID: "plain"}.Keyfile()
		if _, text := (Network{SSID: ssid}).Keyfile(); bytes.Count(text, []byte("\n")) != bytes.Count(plain, []byte("\n")) || strings.ContainsAny(string(text), "\\\r") {
			t.Errorf("wrote %s", text)
		}
	})
}
