package discovery

import (
	"net"
	"net/netip"
	"strings"

	"github.com/hashicorp/mdns"
	"github.com/miekg/dns"
)

// cacheFlush marks a record as replacing those of its name and type (RFC 6762, section 10.2).
const cacheFlush = 1 << 15

// zone holds the records of one service on one link.
type zone struct {
	service *mdns.MDNSService
	asked   chan struct{} // holds a token when a question was answered
}

func newZone(instance string, port int, addresses []netip.Addr, fields []string) *zone {
	var ips []net.IP
	for _, address := range addresses {
		ips = append(ips, address.AsSlice())
	}
	// The host name is the instance's own, so that it never contests the system's.
	service, err := mdns.NewMDNSService(instance, serviceType, "local.", instance+".local.", port, ips, fields)
	if err != nil {
		panic(err) // it refuses only empty arguments, which Announce has ruled out
	}
	return &zone{service: service, asked: make(chan struct{}, 1)}
}

// Records answers a question in any letter case, which the library does not.
func (z *zone) Records(question dns.Question) []dns.RR {
	question.Name = strings.ToLower(question.Name)
	records := z.service.Records(question)
	if len(records) > 0 {
		select {
		case z.asked <- struct{}{}:
		default:
		}
	}
	return records
}

func (z *zone) pointers(name string) []dns.RR {
	return z.service.Records(dns.Question{Name: name, Qtype: dns.TypePTR})
}

// announcement gives every record, for sending by multicast.
func (z *zone) announcement() []dns.RR {
	records := append(z.pointers("_services._dns-sd._udp.local."), z.pointers(serviceSuffix[1:])...)
	for _, record := range records {
		if header := record.Header(); header.Rrtype != dns.TypePTR {
			header.Class |= cacheFlush
		}
	}
	return records
}

// goodbye withdraws the pointer alone: the library's client ignores lifetimes, and would take
// a full set of records for a living service.
func (z *zone) goodbye() []dns.RR {
	pointer := z.pointers(serviceSuffix[1:])[:1]
	pointer[0].Header().Ttl = 0
	return pointer
}
