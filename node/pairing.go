package node

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"rsc.io/qr"
)

// cookieLife is the longest that browsers keep one. Each visit renews it.
const cookieLife = 400 * 24 * time.Hour

// PairingLink carries a secret in its fragment, which browsers never send.
func PairingLink(hostPort, secret string) string {
	return (&url.URL{Scheme: "http", Host: hostPort}).String() + "/#token=" + url.QueryEscape(secret)
}

// Reachable returns the HOST:PORT at which others can reach a listener. For one
// on all interfaces that is an IPv4 address, which works on phones that cannot
// resolve .local names, or else name.local.
func Reachable(listener netip.AddrPort, name string) string {
	host := listener.Addr().Unmap().String()
	if listener.Addr().Unmap().IsUnspecified() {
		host = name + ".local"
		interfaces, _ := net.Interfaces() // without any, the name is the best guess
		best := 0
		for _, i := range interfaces {
			if address, rank := addressOf(i); rank > best {
				host, best = address, rank
			}
		}
	}
	return net.JoinHostPort(host, strconv.Itoa(int(listener.Port())))
}

// addressOf ranks an interface by how likely a phone is to share its network.
func addressOf(i net.Interface) (address string, rank int) {
	const usable = net.FlagUp | net.FlagRunning | net.FlagBroadcast // which leaves out loopback and VPNs
	if i.Flags&usable != usable {
		return "", 0
	}
	addresses, _ := i.Addrs()
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			if wirelessName.MatchString(i.Name) {
				return network.IP.String(), 2
			}
			return network.IP.String(), 1
		}
	}
	return "", 0
}

var wirelessName = regexp.MustCompile(`^(wl|en0$|Wi-Fi)`)

func (n *Node) setCookie(w http.ResponseWriter) {
	http.SetCookie(w, &http.Cookie{
		Name: n.access.cookie, Value: n.access.token, Path: "/",
		MaxAge: int(cookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
}

func (n *Node) servePair(w http.ResponseWriter, _ *http.Request) {
	n.setCookie(w)
	w.WriteHeader(http.StatusNoContent)
}

// serveInvitation gives a paired page the link for another browser. It holds
// the browsers' token, so a page never learns the secret from the node.
func (n *Node) serveInvitation(w http.ResponseWriter, _ *http.Request) {
	link := PairingLink(n.Address(), n.access.token)
	code, err := qr.Encode(link, qr.M)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	rows := make([]string, code.Size)
	for y := range rows {
		row := bytes.Repeat([]byte("0"), code.Size)
		for x := range row {
			if code.Black(x, y) {
				row[x] = '1'
			}
		}
		rows[y] = string(row)
	}
	n.setCookie(w)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"link": link, "qr": rows, "local": n.Loopback()})
}
