package cluster

import (
	"bufio"
	"cmp"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"regexp"
	"time"
)

// The handshake is an HTTP upgrade, then TLS, then four notes: the guest's proof,
// the hub's card, the guest's card, and the hub's welcome. NATS follows.
const (
	upgradeToken = "carctl-cluster"
	// protocol changes with anything after the hub's card.
	protocol      = 1
	dialTime      = 3 * time.Second
	handshakeTime = 10 * time.Second
)

// card introduces a node. One with no proof is the hub's refusal of the guest's.
type card struct {
	Proof    []byte `json:"proof,omitempty"`
	Protocol int    `json:"protocol,omitempty"`
	Version  string `json:"version,omitempty"`
	Name     string `json:"name,omitempty"`
	Rank     rank   `json:"rank,omitzero"`
}

type welcome struct {
	Refusal string `json:"refusal,omitempty"`
	ID      nodeID `json:"id"`
	Name    string `json:"name"`
	Ticket  string `json:"ticket"` // for the NATS server
}

// rank settles which of two nodes is the hub. It never changes, so the highest never gives way.
type rank struct {
	Tier     int    `json:"tier"`
	Started  int64  `json:"started"`
	Instance string `json:"instance"`
}

const (
	tierHub = iota
	tierSearching
	tierDirected
)

func (r rank) above(other rank) bool {
	return cmp.Or(cmp.Compare(r.Tier, other.Tier), cmp.Compare(r.Started, other.Started), cmp.Compare(r.Instance, other.Instance)) < 0
}

func (c *Cluster) card() card {
	return card{Protocol: protocol, Version: c.options.Version, Name: c.Self(), Rank: c.rank}
}

var series = regexp.MustCompile(`^v?(0\.\d+|[1-9]\d*)\.`)

// compatible takes a build that is no release to suit any.
func compatible(mine, theirs card) error {
	a, b := series.FindStringSubmatch(mine.Version), series.FindStringSubmatch(theirs.Version)
	released := a != nil && b != nil && a[1] != "0.0" && b[1] != "0.0"
	if mine.Protocol == theirs.Protocol && (!released || a[1] == b[1]) {
		return nil
	}
	return fmt.Errorf("%w: %s runs %s (protocol %d) and this node runs %s (protocol %d); install the same version on both",
		ErrVersion, theirs.Name, cmp.Or(theirs.Version, "an unnamed build"), theirs.Protocol, cmp.Or(mine.Version, "an unnamed build"), mine.Protocol)
}

// proof holds for one TLS session and one role, so it can be neither replayed nor relayed.
func proof(conn *tls.Conn, secret, role string) []byte {
	state := conn.ConnectionState()
	session, _ := state.ExportKeyingMaterial("EXPORTER-carctl-cluster", []byte(role), 32) // TLS 1.3 always can
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(session)
	return mac.Sum(nil)
}

// serverTLS has a throwaway certificate: the proofs say who is who.
func serverTLS() (*tls.Config, error) {
	public, private, _ := ed25519.GenerateKey(nil) // the system's randomness does not fail
	template := new(x509.Certificate)
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		SessionTicketsDisabled: true,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
	}, err
}

func writeNote(w io.Writer, note any) error {
	text, _ := json.Marshal(note) // notes hold only strings and whole numbers
	if len(text) > math.MaxUint16 {
		return errors.New("the node's name is too long")
	}
	_, err := w.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(text))), text...))
	return err
}

func readNote(r io.Reader, note any) error {
	var length uint16
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return err
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return err
	}
	return json.Unmarshal(text, note)
}

// upgrade asks the HTTP server for the link. It names the host by its IP
// address, to which a node always answers.
func upgrade(conn net.Conn) error {
	address := conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	_, err := fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n",
		Path, net.JoinHostPort(address.Addr().Unmap().WithZone("").String(), fmt.Sprint(address.Port())), upgradeToken)
	if err != nil {
		return err
	}
	// Nothing follows the answer until TLS starts, so the buffer takes none of it.
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 16<<10)), nil)
	if err != nil {
		return fmt.Errorf("no HTTP answer (%w); give the address of the page", err)
	}
	defer answer.Body.Close()
	switch answer.StatusCode {
	case http.StatusSwitchingProtocols:
		return nil
	case http.StatusServiceUnavailable:
		return errors.New("it is busy or shutting down")
	default:
		return fmt.Errorf("%w: start it with --cluster", ErrNoHub)
	}
}
