package doctor

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/carctl/carctl/topic"
)

func (v visit) powerSaving(ctx context.Context) topic.Finding {
	const name = "Wi-Fi"
	radios, _ := filepath.Glob(v.sys("class/net/*/phy80211"))
	if len(radios) == 0 {
		return skip(name, "there is no radio whose power saving can be read")
	}
	for i, radio := range radios {
		radios[i] = filepath.Base(filepath.Dir(radio))
		switch said, err := runProgram(ctx, "iw", "dev", radios[i], "get", "power_save"); {
		case strings.HasSuffix(said, "Power save: on"):
			return v.failOnPi(name, fmt.Sprintf("power saving is on for %s, which delays commands and makes the car stutter", radios[i]),
				fmt.Sprintf("Run `sudo iw dev %s set power_save off`. To keep it off, run `sudo nmcli connection modify NAME wifi.powersave 2` "+
					"for each Wi-Fi network that `nmcli connection` lists.", radios[i]))
		case !strings.HasSuffix(said, "Power save: off"):
			if err != nil {
				said = err.Error()
			}
			return warn(name, fmt.Sprintf("the power saving of %s cannot be read (%.200s)", radios[i], said),
				"Install iw with `sudo apt install iw`, and run `sudo carctl doctor`.")
		}
	}
	return pass(name, "power saving is off for "+strings.Join(radios, ", "))
}

// multicast sends nothing, so it cannot tell whether the router passes multicast on.
func (v visit) multicast() topic.Finding {
	const name, up = "Multicast", net.FlagUp | net.FlagRunning
	interfaces, err := v.Interfaces()
	if err != nil {
		return skip(name, err.Error())
	}
	var able, unable []string
	for _, i := range interfaces {
		switch {
		case i.Flags&(up|net.FlagLoopback|net.FlagPointToPoint) != up:
		case i.Flags&net.FlagMulticast != 0:
			able = append(able, i.Name)
		default:
			unable = append(unable, i.Name)
		}
	}
	on := "on for " + strings.Join(able, ", ")
	switch {
	case len(able)+len(unable) == 0:
		return v.failOnPi(name, "no network is up", "Join a network. If Wi-Fi is blocked, run `sudo rfkill unblock wifi` and set its country.")
	case len(able) == 0:
		return v.failOnPi(name, "off for "+strings.Join(unable, ", ")+", so names that end in .local do not work",
			fmt.Sprintf("Run `sudo ip link set %s multicast on`.", unable[0]))
	case runtime.GOOS != "linux":
		return pass(name, on) // macOS and Windows speak mDNS themselves
	case !v.avahiRuns():
		return v.failOnPi(name, on+", but Avahi is not running, so names that end in .local may not work",
			"Run `sudo apt install avahi-daemon` and `sudo systemctl enable --now avahi-daemon`. Until then, use the car's IP address.")
	}
	return pass(name, on+", and Avahi is running")
}

func (m Machine) avahiRuns() bool {
	pid := readText(m.path("run/avahi-daemon/pid"))
	return pid != "" && exists(m.path("proc/"+pid))
}
