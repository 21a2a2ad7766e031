package paired

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/carctl/carctl/node"
)

// Reach returns the HOST:PORT of a remembered car or of any node, and the
// tokens that may open it, likeliest first. This machine's own secret is among
// them only for a node on this machine, or one that announces in the directory
// that it has the same, so that a slip does not give it away.
func Reach(ctx context.Context, directory node.Directory, name string) (address string, tokens []string, err error) {
	cars, err := Load()
	if err != nil {
		return "", nil, err
	}
	given := strings.TrimSpace(os.Getenv("CARCTL_TOKEN"))
	if given != "" {
		tokens = append(tokens, given)
	}
	address, _, _ = strings.Cut(strings.TrimPrefix(name, "http://"), "/")
	if car, known := cars.Find(address); known {
		address, tokens = car.Address, append(tokens, car.Token)
	} else if label := strings.TrimSuffix(strings.ToLower(address), ".local"); !strings.ContainsAny(label, ".:") && label != "localhost" {
		secret, err := node.LoadSecret()
		if err != nil {
			return "", nil, err
		}
		if found := node.Locate(ctx, directory, label, secret); found != "" {
			return found, []string{secret}, nil
		}
	}
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host, address = address, net.JoinHostPort(address, "8080")
	}
	if given == "" && thisMachine(host) {
		secret, err := node.LoadSecret()
		if err != nil {
			return "", nil, err
		}
		tokens = append(tokens, secret)
	}
	if len(tokens) == 0 {
		return "", nil, fmt.Errorf("this machine is not paired with %s; run `carctl pair LINK`, or set CARCTL_TOKEN to its secret", address)
	}
	return address, tokens, nil
}

func thisMachine(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		return host == "" || strings.EqualFold(host, "localhost") || strings.EqualFold(strings.TrimSuffix(host, ".local"), node.MachineName())
	}
	own, _ := net.InterfaceAddrs() // without them, loopback is still known
	return ip.IsLoopback() || ip.IsUnspecified() || slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), ip.String()+"/") })
}
