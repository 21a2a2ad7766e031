package cluster

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime/shared"
)

const retryPause = 200 * time.Millisecond

// Target is where a hub may be: the HOST:PORT of its HTTP server.
type Target struct{ Address, Secret string }

// Finder looks for a hub once, and calls try with each place as it learns of it.
// All are tried at once. Its error explains why it has found none.
type Finder func(ctx context.Context, try func(Target)) error

// At finds a hub at a known address.
func At(address, secret string) Finder {
	return func(_ context.Context, try func(Target)) error {
		try(Target{address, secret})
		return nil
	}
}

var (
	errNobody    = errors.New("no hub was found")
	errOutranked = errors.New("this node is the hub")
)

// Join tries until it has joined a hub, a hub has refused it, or ctx ends. Once
// it has returned, the node rejoins by itself whenever it is cut off.
func Join(ctx context.Context, b *bus.Bus, o Options, find Finder) (*Cluster, error) {
	c := newCluster(b, o, tierDirected)
	c.stepDown()
	var why error
	for {
		s, err := c.attempt(ctx, find)
		if err == nil {
			c.looked(nil)
			c.work.Go(func() { c.persist(s, find) })
			return c, nil
		}
		if ctx.Err() == nil || why == nil {
			why = err
		}
		if refused(err) || !pause(ctx) {
			c.Close()
			return nil, why
		}
	}
}

// Form makes this node a hub until it finds a better one: one made by [Host], or
// else an older one. From then on it is like one made by [Join]. A directed
// node, which was told where to look, gives way to any that was not.
func Form(b *bus.Bus, o Options, find Finder, directed bool) *Cluster {
	tier, role := tierSearching, shared.Hub
	if directed {
		tier, role = tierDirected, shared.Member
	}
	shared.SetRole(b, role)
	c := newCluster(b, o, tier)
	c.work.Go(func() { c.persist(nil, find) })
	return c
}

// Settled waits until a node made by [Form] has looked for a hub once, and has
// joined it if there is one. It returns the reason if one refused this node.
func (c *Cluster) Settled(ctx context.Context) error {
	select {
	case <-c.settled:
		return c.refusal
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Cluster) looked(err error) {
	c.firstLook.Do(func() {
		if refused(err) {
			c.refusal = err
		}
		close(c.settled)
	})
}

func refused(err error) bool {
	return errors.Is(err, ErrSecret) || errors.Is(err, ErrVersion) || errors.Is(err, ErrNoHub)
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryPause):
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *Cluster) stepDown() {
	if !c.isGuest() {
		c.hub.close()
		shared.SetRole(c.bus, shared.Member)
		close(c.guest)
	}
}

// stay is one unbroken time in a cluster.
type stay struct {
	target Target
	link   *link
	hub    card
	mesh   *mesh
}

// persist joins again each time that a stay ends, until the node closes.
func (c *Cluster) persist(s *stay, find Finder) {
	look, reported := find, ""
	for {
		if s != nil {
			<-s.link.life.Done()
			s.mesh.close(context.Cause(s.link.life))
			last := s.target
			look, reported = func(ctx context.Context, try func(Target)) error {
				try(last)
				return find(ctx, func(t Target) {
					if t.Secret == last.Secret { // never another cluster than before
						try(t)
					}
				})
			}, ""
			if !pause(c.life) {
				return
			}
		}
		var err error
		s, err = c.attempt(c.life, look)
		if errors.Is(err, errOutranked) && c.rank.Tier == tierDirected {
			shared.SetRole(c.bus, shared.Hub)
		}
		if c.looked(err); err == nil {
			continue
		}
		if !pause(c.life) {
			return
		}
		if kind := fmt.Sprint(refused(err), errors.Is(err, ErrSecret)); kind != reported && !errors.Is(err, errOutranked) && !errors.Is(err, errNobody) {
			reported = kind
			c.options.Log.Warn("cannot join the cluster yet; still trying", "why", err)
		}
	}
}

// attempt joins the first hub that proves the secret.
func (c *Cluster) attempt(ctx context.Context, find Finder) (*stay, error) {
	s, err := c.race(ctx, find)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTime)
	defer cancel()
	keep := context.AfterFunc(ctx, func() { s.link.cut(errors.New("no answer in time")) })
	err = c.settle(s)
	if !keep() || err != nil {
		s.link.cut(err)
		if s.mesh != nil {
			s.mesh.close(err)
		}
		return nil, fmt.Errorf("%s: %w", s.target.Address, context.Cause(s.link.life))
	}
	return s, nil
}

func (c *Cluster) race(ctx context.Context, find Finder) (*stay, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		calls  sync.WaitGroup
		mu     sync.Mutex
		tried  []Target
		winner *stay
		why    error
	)
	missing := find(ctx, func(t Target) {
		if slices.Contains(tried, t) {
			return
		}
		tried = append(tried, t)
		calls.Go(func() {
			s, err := c.call(ctx, t)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil && winner == nil:
				winner = s
				cancel()
			case err == nil:
				s.link.cut(nil)
			case why == nil || refused(err):
				why = fmt.Errorf("%s: %w", t.Address, err)
			}
		})
	})
	calls.Wait()
	if winner != nil {
		return winner, nil
	}
	if refused(why) {
		return nil, why
	}
	return nil, cmp.Or(errors.Join(missing, why), errNobody)
}

// call goes as far as it can without joining.
func (c *Cluster) call(ctx context.Context, t Target) (*stay, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTime)
	defer cancel()
	raw, err := (&net.Dialer{Timeout: dialTime}).DialContext(ctx, "tcp", t.Address)
	if err != nil {
		return nil, err
	}
	s := &stay{target: t, link: newLink(c.life, raw, c.options.Patience, func(conn net.Conn) *tls.Conn {
		return tls.Client(conn, &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true}) // the hub proves the secret instead
	})}
	keep := context.AfterFunc(ctx, func() { s.link.cut(nil) })
	if err = upgrade(raw); err == nil {
		err = c.introduce(s)
	}
	if !keep() && !refused(err) {
		err = errors.New("no answer in time")
	}
	if err != nil {
		s.link.cut(err)
		return nil, err
	}
	return s, nil
}

func (c *Cluster) introduce(s *stay) error {
	l, secret := s.link, s.target.Secret
	if err := l.Handshake(); err != nil {
		return err
	}
	if err := writeNote(l, card{Proof: proof(l.Conn, secret, "guest")}); err != nil {
		return err
	}
	if err := readNote(l, &s.hub); err != nil {
		return err
	}
	if !hmac.Equal(s.hub.Proof, proof(l.Conn, secret, "hub")) {
		return fmt.Errorf("%w: it has another secret than this node; pair again with its link, or set CARCTL_TOKEN to its secret", ErrSecret)
	}
	if err := compatible(c.card(), s.hub); err != nil {
		return err
	}
	if !c.isGuest() && !s.hub.Rank.above(c.rank) {
		return errOutranked
	}
	return nil
}

// settle returns once a round trip through NATS has brought the hub's registrations.
func (c *Cluster) settle(s *stay) (err error) {
	l := s.link
	var me welcome
	if err = writeNote(l, c.card()); err == nil {
		err = readNote(l, &me)
	}
	if err != nil {
		return err
	} else if me.Refusal != "" {
		return errors.New(me.Refusal)
	}
	c.stepDown()
	if s.mesh, err = openMesh(l.life, c, l, me, func(_ nodeID, why error) { l.cut(why) }); err != nil {
		return err
	}
	hub := s.mesh.meet(hubID)
	if hub == nil {
		return ErrApart
	}
	select {
	case <-hub.joined:
		return nil
	case <-l.life.Done():
		return ErrApart
	}
}
