package discovery

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

// No test here opens a socket: test/netns tries the package on real networks.

var (
	wifi   = link{prefixes: []netip.Prefix{netip.MustParsePrefix("192.168.1.5/24")}}
	docker = link{prefixes: []netip.Prefix{netip.MustParsePrefix("172.17.0.1/16")}}
)

// overTheWire packs a service's records as they are sent, and reads them as a browser does.
func overTheWire(t *testing.T, s Service, fields []string) (Service, int) {
	t.Helper()
	z := newZone(newInstance(s.Name), s.Port, addressesOf(wifi), append(fields, addressesField(addressesOf(wifi, docker))))
	packet, err := (&dns.Msg{Compress: true, Answer: z.announcement()}).Pack()
	var received dns.Msg
	if err != nil || received.Unpack(packet) != nil {
		t.Fatalf("the records of %+v do not pack and unpack: %v", s, err)
	}
	for _, record := range received.Answer {
		if text, isText := record.(*dns.TXT); isText {
			if found, ok := parseService(text.Hdr.Name, s.Port, netip.Addr{}, text.Txt); ok {
				return found, len(packet)
			}
		}
	}
	t.Fatalf("no service in %v", received.Answer)
	return Service{}, 0
}

func FuzzAnyNameAndTextSurviveTheWire(f *testing.F) {
	for _, name := range []string{"buggy", "Zoë's car v1.2", `a\"b%20=,`, "車", "...", strings.Repeat("x", 250)} {
		f.Add(name, name)
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		sent := Service{Name: name, Port: 8080, Text: map[string]string{"a": value, "b": value}}
		fields, err := sent.fields()
		if err != nil {
			return
		}
		got, size := overTheWire(t, sent, fields)
		if got.Name != name || !maps.Equal(got.Text, sent.Text) || len(got.Addresses) != 2 || size > 1472 {
			t.Errorf("sent %+v, got %+v in %d bytes", sent, got, size)
		}
	})
}

func FuzzParseService(f *testing.F) {
	f.Add("a._carctl._tcp.local.", 80, "name=a|addresses=10.0.0.1,::1,127.0.0.1,x|=|%")
	f.Fuzz(func(t *testing.T, name string, port int, text string) {
		s, ok := parseService(name, port, netip.Addr{}, strings.Split(text, "|"))
		if ok && (s.Name == "" || len(s.Addresses) == 0 || len(s.Addresses) > maxAddresses) {
			t.Errorf("accepted %+v", s)
		}
	})
}

func TestAnswersThatGiveNowhereToConnectAreIgnored(t *testing.T) {
	for _, c := range []struct {
		name string
		port int
		host string
		want bool
	}{
		{"Buggy._CARCTL._tcp.local.", 80, "10.0.0.1", true},
		{"buggy._carctl._tcp.local.", 80, "169.254.3.4", true},
		{"printer._ipp._tcp.local.", 80, "10.0.0.1", false},
		{"buggy._carctl._tcp.local.", 0, "10.0.0.1", false},
		{"buggy._carctl._tcp.local.", 80, "127.0.1.1", false},
		{"buggy._carctl._tcp.local.", 80, "0.0.0.0", false},
		{"buggy._carctl._tcp.local.", 80, "224.0.0.251", false},
	} {
		if _, ok := parseService(c.name, c.port, netip.MustParseAddr(c.host), nil); ok != c.want {
			t.Errorf("%+v: accepted is %v", c, ok)
		}
	}
}

func TestAnnounceRefusesWhatMDNSCannotCarry(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel() // so that nothing is sent even if a check is missing
	long := strings.Repeat("x", 250)
	for want, s := range map[string]Service{
		"needs a name":     {Port: 80},
		"listen first":     {Name: "a"},
		"cannot be a key":  {Name: "a", Port: 80, Text: map[string]string{"addresses": "x"}},
		"name is too long": {Name: long + "x", Port: 80},
		"d is too long":    {Name: "a", Port: 80, Text: map[string]string{"a": long, "b": long, "c": long, "d": long}},
	} {
		if err := Announce(ended, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestQuestionsMatchInAnyCaseAndLeaveTheSystemsNameAlone(t *testing.T) {
	z := newZone("buggy-1", 80, addressesOf(wifi), []string{"name=buggy"})
	if records := z.Records(dns.Question{Name: "buggy.local.", Qtype: dns.TypeA}); len(records) > 0 || len(z.asked) > 0 {
		t.Errorf("it answers for the system's name: %v", records)
	}
	if records := z.Records(dns.Question{Name: "BUGGY-1.Local.", Qtype: dns.TypeA}); len(records) != 1 || len(z.asked) != 1 {
		t.Errorf("got %v, want its address and a multicast", records)
	}
}

func TestServicesAreListedOnceWithTheNearestAddressFirst(t *testing.T) {
	heard := func(instance string) Service {
		s, _ := parseService(instance+serviceSuffix, 80, netip.Addr{}, []string{"name=buggy", "addresses=10.9.9.9,172.17.0.1,192.168.1.7"})
		return s
	}
	got := arrange([]Service{heard("b"), heard("a"), heard("b")}, []link{wifi, docker})
	want := []netip.AddrPort{netip.MustParseAddrPort("192.168.1.7:80"), netip.MustParseAddrPort("172.17.0.1:80"), netip.MustParseAddrPort("10.9.9.9:80")}
	if len(got) != 2 || got[0].Instance != "a" || !slices.Equal(got[0].Addresses, want) {
		t.Errorf("got %+v", got)
	}
}

func TestSuitableInterfaces(t *testing.T) {
	const ethernet = net.FlagUp | net.FlagRunning | net.FlagMulticast | net.FlagBroadcast
	for flags, want := range map[net.Flags]bool{
		ethernet:                        true,
		ethernet &^ net.FlagRunning:     false,
		ethernet &^ net.FlagMulticast:   false,
		ethernet | net.FlagLoopback:     false,
		ethernet | net.FlagPointToPoint: false,
	} {
		if carriesMulticast(flags) != want {
			t.Errorf("%v: want %v", flags, want)
		}
	}
}
