// Package paired remembers the cars that this machine may talk to.
package paired

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/carctl/carctl/node"
)

// Car is a remembered car.
type Car struct {
	// Name is its host name without ".local", or else its IP address.
	Name string `json:"name"`
	// Address is the HOST:PORT of its page.
	Address string `json:"address"`
	// Token is its secret, or the browsers' token. Either works as a bearer token.
	Token string `json:"token"`
	// Flashed means that Token is the secret, and that the car has a hotspot.
	Flashed bool `json:"flashed,omitempty"`
}

// Link returns the car's pairing link.
func (c Car) Link() string { return node.PairingLink(c.Address, c.Token) }

var (
	hostName = regexp.MustCompile(`^([\pL\pN_-]+\.?)+$`)
	hostIPv6 = regexp.MustCompile(`^[0-9a-fA-F:.]+(%[\w-]+(\.\d+)?)?$`)
)

func isHost(host string) bool {
	_, notIP := netip.ParseAddr(host)
	return hostName.MatchString(host) || notIP == nil && hostIPv6.MatchString(host)
}

// ParseLink reads a pairing link, as pasted.
func ParseLink(link string) (Car, error) {
	link = strings.Trim(link, " \t\r\n<>\"'")
	if !strings.Contains(link, "://") {
		link = "http://" + link
	}
	// The link is left out of errors, since it holds the secret.
	u, err := url.Parse(link)
	if err != nil || u.Scheme != "http" || !isHost(u.Hostname()) {
		return Car{}, errors.New("that is no pairing link; one looks like http://buggy.local:8080/#token=ABC123")
	}
	fragment, _ := url.ParseQuery(u.EscapedFragment())
	token := fragment.Get("token")
	if token == "" {
		return Car{}, errors.New("the link has no #token=; copy it whole from `carctl pair` or a paired page, and put it in quotes")
	}
	host, port := strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")), u.Port()
	if port == "" {
		port = "80"
	}
	return Car{Name: strings.TrimSuffix(host, ".local"), Address: net.JoinHostPort(host, port), Token: token}, nil
}

// Cars are the remembered cars, newest first. An older car of the same name
// stays, since its secret may be the only copy.
type Cars []Car

func path() (string, error) {
	home, err := node.Home()
	return filepath.Join(home, "cars.json"), err
}

// Load reads the cars from CARCTL_HOME.
func Load() (Cars, error) {
	file, err := path()
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var cars Cars
	if err := json.Unmarshal(text, &cars); err != nil {
		return nil, fmt.Errorf("%s: %w; mend the file, or delete it and pair again", file, err)
	}
	return cars, nil
}

// Save writes the cars where only this user can read them.
func (cars Cars) Save() error {
	file, err := path()
	if err != nil {
		return err
	}
	text, _ := json.MarshalIndent(cars, "", "  ") // strings and booleans always encode
	text = append(text, '\n')
	if old, _ := os.ReadFile(file); slices.Equal(old, text) {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), maybe.WriteFile(file, text, 0o600)); err != nil {
		return fmt.Errorf("remember the car: %w; set CARCTL_HOME to a folder that you can write", err)
	}
	return nil
}

// With puts a car first. A link to a car that is already known changes only
// its address, so that a page's token never pushes out the secret.
func (cars Cars) With(car Car) Cars {
	i := slices.IndexFunc(cars, func(old Car) bool { return old.Is(Fingerprint(car.Token)) || car.Is(Fingerprint(old.Token)) })
	if i < 0 {
		return append(Cars{car}, cars...)
	}
	if known := cars[i]; !car.Flashed {
		if node.BrowserToken(car.Token) == known.Token {
			known.Token = car.Token
		}
		known.Address = car.Address
		car = known
	}
	return slices.Concat(Cars{car}, cars[:i], cars[i+1:])
}

// Find returns the newest car that has this name, NAME.local or HOST:PORT.
func (cars Cars) Find(name string) (Car, bool) {
	name = strings.ToLower(name)
	for _, c := range cars {
		if c.Name == strings.TrimSuffix(name, ".local") || c.Address == name {
			return c, true
		}
	}
	return Car{}, false
}

// Fingerprint identifies a secret without giving it, or the browsers' token, away.
func Fingerprint(secret string) string { return digest(node.BrowserToken(secret)) }

// Is reports whether the car's token opens the car with this [Fingerprint].
func (c Car) Is(fingerprint string) bool {
	return Fingerprint(c.Token) == fingerprint || digest(c.Token) == fingerprint
}

func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:8])
}
