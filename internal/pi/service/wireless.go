package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/pi/wifi"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

const (
	wifiPoll = 5 * time.Second
	// wifiPatience is how long NetworkManager has to find a known network, and
	// the pause between attempts at the hotspot.
	wifiPatience = 30 * time.Second
)

// wireless is what the manager knows of the Wi-Fi.
type wireless struct {
	survey
	unusable   error
	looking    bool
	sightings  []wifi.Sighting // from the last scan
	waitedFrom time.Duration   // when the car last had a network, or tried the hotspot
	triedOwn   bool
}

type survey struct {
	radio    wifi.Radio
	profiles map[string]string
}

func (s survey) onHotspot() bool { return s.radio.Profile == wifi.HotspotUUID }

// saved lists the profiles for joining a network.
func (s survey) saved(ssid string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.profiles)), func(uuid string) bool {
		return uuid == wifi.HotspotUUID || s.profiles[uuid] != ssid
	})
}

func (m *manager) watchWifi() {
	m.unusable, m.waitedFrom = errors.New("the Wi-Fi has not been looked at yet"), m.c.Now()
	m.c.After(wifiPoll/10, m.look)
	m.c.Every(wifiPoll, m.look)
}

// look starts no program while the car is armed.
func (m *manager) look() {
	if m.looking || m.lock.refusal() != nil {
		return
	}
	m.looking = true
	last := m.survey
	runtime.RunBlocking(m.c, func(ctx context.Context) (s survey, err error) {
		s.radio, err = wifi.ReadRadio(ctx)
		if s.profiles = last.profiles; err == nil && (s.profiles == nil || s.radio != last.radio) {
			s.profiles, err = wifi.Profiles(ctx)
		}
		return s, err
	}, func(s survey, err error) {
		if err == nil && !s.radio.Present {
			err = errors.New("this Pi has no Wi-Fi")
		}
		m.looking, m.survey, m.unusable = false, s, err
		m.keepReachable(last.radio.Profile != "")
	})
}

// keepReachable opens the hotspot on a car that has no network. The wait starts
// when the loss is seen, which for a car that was armed is after it has stopped.
func (m *manager) keepReachable(wasOnline bool) {
	if m.unusable != nil || m.radio.Profile != "" || wasOnline {
		m.waitedFrom = m.c.Now()
		return
	}
	_, hasHotspot := m.profiles[wifi.HotspotUUID]
	nothingToWaitFor := len(m.profiles) == 1 && !m.triedOwn
	if !hasHotspot || !nothingToWaitFor && m.c.Now()-m.waitedFrom < wifiPatience {
		return
	}
	m.lock.acquire("the car is opening its hotspot", func(err error) {
		if err != nil {
			return // armed or busy since; the next look tries again
		}
		m.triedOwn = true
		runtime.RunBlocking(m.c, func(ctx context.Context) ([]wifi.Sighting, error) {
			seen, _ := wifi.Scan(ctx) // the last chance, but no reason to stay out of reach
			if radio, _ := wifi.ReadRadio(ctx); radio.Profile != "" {
				return seen, nil // the scan turned up a known network
			}
			return seen, openHotspot(ctx)
		}, func(seen []wifi.Sighting, err error) {
			m.sightings = seen
			m.moved(err)
		})
	})
}

func openHotspot(ctx context.Context) error {
	if err := wifi.Activate(ctx, wifi.HotspotUUID); err != nil {
		return fmt.Errorf("the hotspot did not open: %w", err)
	}
	return nil
}

// moved ends a job that may have changed the network.
func (m *manager) moved(err error) {
	m.waitedFrom = m.c.Now()
	m.finish(err)
	m.look()
}

func (m *manager) list(r bus.Message[topic.Empty]) {
	m.whileHeld(r, "the car is looking for Wi-Fi", m.unusable, func() {
		seen, canScan := m.sightings, !m.onHotspot()
		runtime.RunBlocking(m.c, func(ctx context.Context) (_ map[string]string, err error) {
			if canScan {
				if seen, err = wifi.Scan(ctx); err != nil {
					return nil, err
				}
			}
			return wifi.Profiles(ctx)
		}, func(profiles map[string]string, err error) {
			m.lock.release()
			if err != nil {
				r.Fail(0, err.Error())
				return
			}
			m.sightings, m.profiles = seen, profiles
			r.Reply(m.networks())
		})
	})
}

// networks lists each name once, however many access points share it.
func (w *wireless) networks() topic.Networks {
	byName := map[string]topic.Network{}
	for uuid, ssid := range w.profiles {
		if uuid != wifi.HotspotUUID {
			byName[ssid] = topic.Network{SSID: ssid, Known: true}
		}
	}
	for _, s := range w.sightings {
		n := byName[s.SSID]
		byName[s.SSID] = topic.Network{SSID: s.SSID, Signal: max(n.Signal, s.Signal), Secured: n.Secured || s.Secured, Known: n.Known}
	}
	all := slices.AppendSeq([]topic.Network{}, maps.Values(byName))
	slices.SortFunc(all, func(a, b topic.Network) int { return cmp.Or(b.Signal-a.Signal, cmp.Compare(a.SSID, b.SSID)) })
	return topic.Networks{Networks: all}
}

func (m *manager) join(r bus.Message[topic.Join]) {
	network := wifi.Network(r.Body)
	m.whileHeld(r, "the car is joining a Wi-Fi network", cmp.Or(m.unusable, network.Validate()), func() {
		m.problem = ""
		r.Reply(topic.Empty{})
		m.c.After(farewell, func() {
			before := m.survey
			runtime.RunBlocking(m.c, func(ctx context.Context) (struct{}, error) {
				return struct{}{}, before.moveTo(ctx, network)
			}, func(_ struct{}, err error) { m.moved(err) })
		})
	})
}

// moveTo joins a network, or else leaves the car as it was.
func (s survey) moveTo(ctx context.Context, network wifi.Network) (err error) {
	older := s.saved(network.SSID)
	if network.Password == "" && len(older) > 0 {
		err = wifi.Activate(ctx, older[0])
	} else {
		err = replace(ctx, older, network)
	}
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the car could not join %q; check the password, and that the network is in reach (%w)", network.SSID, err)
	if s.radio.Profile != "" && !s.onHotspot() && wifi.Activate(ctx, s.radio.Profile) == nil {
		return err
	}
	if _, ok := s.profiles[wifi.HotspotUUID]; ok {
		err = errors.Join(err, openHotspot(ctx))
	}
	return err
}

// replace forgets a network's older profiles only once the new one has worked.
func replace(ctx context.Context, older []string, network wifi.Network) error {
	uuid, err := wifi.Add(ctx, network)
	if err != nil {
		return err
	}
	if err := wifi.Activate(ctx, uuid); err != nil {
		return errors.Join(err, wifi.Forget(ctx, uuid))
	}
	for _, old := range older {
		_ = wifi.Forget(ctx, old) // NetworkManager prefers the one that worked last
	}
	return nil
}
