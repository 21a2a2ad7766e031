package wifi

import (
	"strings"
	"testing"
)

func TestKeyMatchesTheStandardsTestVector(t *testing.T) {
	const want = "f42c6fc52df0ebef9ebb4b90b38a5f902e83fe1b135a70e23aed762e9710a12e" // IEEE 802.11i, annex H
	for _, password := range []string{"password", want} {
		if got := (Network{SSID: "IEEE", Password: password}).key(); got != want {
			t.Errorf("%s: got %s", password, got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	_, text := Network{SSID: "é\n[x];", Password: "a\nb=c; $(d)"}.Keyfile()
	if !strings.Contains(string(text), "\nssid=195;169;10;91;120;93;59;\n") || strings.Contains(string(text), "$(d)") {
		t.Errorf("got\n%s", text)
	}
	if got, want := (Network{SSID: `a;b\c`, Password: `"x:y,z"`}).QR(), `WIFI:T:WPA;S:a\;b\\c;P:\"x\:y\,z\";;`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestImpossibleNetworksAreRefused(t *testing.T) {
	for _, n := range []Network{{}, {SSID: strings.Repeat("é", 17)}, {SSID: "a\x00"}, {SSID: "a", Password: "7 chars"}, {SSID: "a", Password: strings.Repeat("z", 64)}} {
		if n.Validate() == nil {
			t.Errorf("%+v was accepted", n)
		}
	}
}

func TestEachSecretGivesItsOwnValidHotspot(t *testing.T) {
	a, b := Hotspot(strings.Repeat("x", 63), "one"), Hotspot("buggy", "two")
	if a.Validate() != nil || a.Password == "" || a.Password == b.Password || b.SSID != "carctl-buggy" {
		t.Errorf("got %+v and %+v", a, b)
	}
}
