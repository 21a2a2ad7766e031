package discovery

import (
	"errors"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/mdns"
	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
)

// multicastInterval is the least time between multicasts of a record (RFC 6762, section 6).
const multicastInterval = time.Second

// responder answers questions on one link. The library's server answers only by unicast, which
// a firewall may drop, and which reaches just one of the programs that share port 5353 on the
// asking machine. So the responder also multicasts: twice at the start, and after each question.
type responder struct {
	link    link
	zone    *zone
	server  *mdns.Server
	closing chan struct{}
	running sync.WaitGroup
}

func startResponder(l link, z *zone) (*responder, error) {
	r := &responder{link: l, zone: z, closing: make(chan struct{})}
	// This also shows that IPv4 works here, of which the server says nothing.
	if err := r.multicast(z.announcement()); err != nil {
		return nil, err
	}
	z.asked <- struct{}{} // for the second announcement
	var err error
	if r.server, err = mdns.NewServer(&mdns.Config{Zone: z, Iface: &l.Interface, Logger: quiet}); err != nil {
		return nil, err
	}
	r.running.Go(r.repeatWhenAsked)
	return r, nil
}

func (r *responder) repeatWhenAsked() {
	for {
		select {
		case <-r.closing:
			return
		case <-time.After(multicastInterval):
		}
		select {
		case <-r.closing:
			return
		case <-r.zone.asked:
			_ = r.multicast(r.zone.announcement()) // as with any lost packet, the asker asks again
		}
	}
}

// multicast sends from port 5353, as receivers demand. Its socket is short-lived, so that
// nothing has to read what arrives there.
func (r *responder) multicast(records []dns.RR) error {
	message := dns.Msg{MsgHdr: dns.MsgHdr{Response: true, Authoritative: true}, Compress: true, Answer: records}
	packet, err := message.Pack()
	if err != nil {
		return err
	}
	socket, err := net.ListenMulticastUDP("udp4", &r.link.Interface, group)
	if err != nil {
		return err
	}
	options := ipv4.NewPacketConn(socket)
	err = errors.Join(options.SetMulticastLoopback(true), options.SetMulticastTTL(255), socket.SetWriteDeadline(time.Now().Add(multicastInterval)))
	if err == nil {
		_, err = socket.WriteToUDP(packet, group)
	}
	return errors.Join(err, socket.Close())
}

func (r *responder) close() {
	close(r.closing)
	_ = r.server.Shutdown() // it never fails
	r.running.Wait()
}

func (r *responder) sayGoodbye() {
	_ = r.multicast(r.zone.goodbye()) // if it is lost, the records expire in two minutes
}
