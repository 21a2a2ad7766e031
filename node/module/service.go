package module

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// Route is where a node serves its [Service].
const Route = "/apply"

// sessionLapse is how long a silent session keeps others out.
const sessionLapse = 30 * time.Second

// Peer is another node of the cluster.
type Peer struct {
	Name string
	// Service is its [Service.ID], or empty if it runs none, as a car does not.
	Service string
}

// Roster returns this node's name and the other nodes, as they are now.
type Roster func() (self string, peers []Peer)

// Service takes plans for a [Host] from those who hold the secret: by HTTP from
// [Send], and over the bus from the other nodes' services. Deploy it as a worker.
type Service struct {
	host   *Host
	seal   seal
	id     string
	roster Roster

	mu      sync.Mutex
	c       *runtime.Context
	session session
}

type session struct {
	name   string
	number int
	heard  time.Time
	plan   []byte
	before *Plan // once it has applied
}

// NewService returns a node's service.
func NewService(host *Host, secret string, roster Roster) *Service {
	return &Service{host: host, seal: newSeal(secret), id: rand.Text(), roster: roster}
}

// ID is how other nodes reach the service. A node's name will not do, since it may change as the node joins.
func (s *Service) ID() string { return s.id }

// addressOf is private to the bus, so no bridge's permit covers it.
func addressOf(id string) bus.Topic[[]byte] { return bus.At[[]byte]("bus.private.apply." + id) }

// Start listens to the other nodes.
func (s *Service) Start(c *runtime.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.c = c
	addressOf(s.id).Subscribe(c, func(m bus.Message[[]byte]) {
		if reply, err := s.handle(m.Body); err != nil {
			m.Fail(0, err.Error())
		} else {
			m.Reply(reply)
		}
	}, bus.Mailbox(16))
	return nil
}

// ServeHTTP answers no browser, whatever its origin.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Origin")+r.Header.Get("Sec-Fetch-Site") != "" {
		http.Error(w, "a page cannot apply a deployment; use `carctl apply`", http.StatusForbidden)
		return
	}
	sealed, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxStepBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply, err := s.handle(sealed)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(reply)
}

var errBusy = errors.New("another deployment is being applied; try again in a minute")

func (s *Service) handle(sealed []byte) ([]byte, error) {
	var next step
	if err := s.seal.open(sealed, nil, &next); err != nil {
		return nil, err
	}
	a, err := answer{}, errBusy
	// Two nodes that roll out at once would otherwise wait for each other.
	if s.mu.TryLock() {
		defer s.mu.Unlock()
		a, err = s.take(next)
	}
	if err != nil {
		a.Err = err.Error()
	}
	return s.seal.close(a, sealed), nil
}

func (s *Service) take(next step) (a answer, err error) {
	now := &s.session
	switch {
	case s.c == nil:
		return a, errors.New("the node is starting; try again")
	case next.Op == opBegin && now.name != "" && time.Since(now.heard) < sessionLapse:
		return a, errBusy
	case next.Op == opBegin:
		*now = session{name: rand.Text()}
	case now.name == "" || next.Session != now.name || next.Number <= now.number:
		return a, errors.New("the node has restarted, or has taken another deployment meanwhile; apply again")
	}
	now.number, a.Session = next.Number, now.name
	defer func() { now.heard = time.Now() }()
	switch next.Op {
	case opBegin:
	case opPart:
		if len(now.plan)+len(next.Data) > maxPlanBytes {
			return a, errTooLarge
		}
		now.plan = append(now.plan, next.Data...)
	case opApply:
		a.Outcomes, err = s.apply()
	case opRollOut:
		a.Outcomes, err = s.rollOut(s.c.Lifetime())
	case opUndo:
		err = s.undo()
	case opEnd:
		*now = session{}
	default:
		err = fmt.Errorf("the node cannot %q; give every node the same version of carctl", next.Op)
	}
	return a, err
}

func (s *Service) apply() ([]Outcome, error) {
	plan, err := decodePlan(s.session.plan)
	if err != nil {
		return nil, err
	}
	self, _ := s.roster()
	before := s.host.Plan()
	changes, err := s.host.Apply(plan)
	if err != nil {
		s.c.Log().Error("a deployment was not applied", "error", err)
		note := "failed, and runs what it ran before"
		if errors.Is(err, ErrNotRestored) {
			note = "failed, and " + ErrNotRestored.Error()
		}
		return []Outcome{{Node: self, Note: note}}, err
	}
	s.session.before = &before
	s.c.Log().Info("a deployment was applied", "changes", changes)
	return []Outcome{{Node: self, Changes: changes}}, nil
}

func (s *Service) undo() error {
	if s.session.before == nil {
		return nil
	}
	changes, err := s.host.Apply(*s.session.before)
	if err == nil {
		s.c.Log().Warn("a deployment was rolled back", "changes", changes)
	}
	return err
}
