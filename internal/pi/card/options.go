package card

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/wifi"
)

// Options say what to put on a card. Whatever is left empty stays as the card has it.
type Options struct {
	// Name is the car's name. Its host name is made from it.
	Name    string
	Wifi    *wifi.Network
	Country string
	Kit     string
	// SSHKey is a file of public keys, or one such key.
	SSHKey string
	// NewSecret replaces the car's secret, and with it the hotspot's password.
	NewSecret bool
	// Program returns the carctl to install.
	Program func(binary.Target) ([]byte, error)
}

const maxNameBytes = 63

// Validate reports an option that no card could take.
func (o Options) Validate() error {
	if len(o.Name) > maxNameBytes || !utf8.ValidString(o.Name) || strings.ContainsFunc(o.Name, unicode.IsControl) {
		return fmt.Errorf("a car's name is one line of at most %d bytes", maxNameBytes)
	}
	if region, err := language.ParseRegion(o.Country); o.Country != "" && (err != nil || len(o.Country) != 2 || !region.IsCountry()) {
		return fmt.Errorf("%q is no country code; give its two letters, such as GB, US or DE", o.Country)
	}
	if o.Kit != "" && !slices.Contains(kit.Names(), o.Kit) {
		return fmt.Errorf("%q is no kit; choose one of %s", o.Kit, strings.Join(kit.Names(), ", "))
	}
	if o.Wifi != nil {
		return o.Wifi.Validate()
	}
	return nil
}

// countryCode also knows that the code of the UK is GB.
func countryCode(country string) string {
	region, _ := language.ParseRegion(country)
	if code := region.String(); code != "UK" {
		return code
	}
	return "GB"
}

var (
	validHost = regexp.MustCompile(`^[\w-]{1,63}$`)
	unspoken  = regexp.MustCompile(`[\p{Mn}'’]`)
	separator = regexp.MustCompile(`[^a-z0-9]+`)
)

// hostName makes "zoes-car" of "Zoë's car".
func hostName(name string) string {
	plain := unspoken.ReplaceAllString(strings.ToLower(norm.NFD.String(name)), "")
	return cmp.Or(strings.Trim(separator.ReplaceAllString(plain, "-"), "-"), "car-"+digest([]byte(name))[:4])
}

// publicKeys returns the lines for an authorized_keys file.
func publicKeys(fileOrKey string) ([]string, error) {
	text := fileOrKey
	if !isPublicKey(text) {
		var err error
		if text, err = readText(fileOrKey); err != nil && !strings.Contains(fileOrKey, "PRIVATE KEY") {
			return nil, fmt.Errorf("the SSH key: %w; give a file such as ~/.ssh/id_ed25519.pub", err)
		}
	}
	if strings.Contains(text+fileOrKey, "PRIVATE KEY") {
		return nil, errors.New("that SSH key is the private one, which must stay on this machine; give the file that ends in .pub")
	}
	var keys []string
	for i, line := range strings.Split(lineEnds.Replace(text), "\n") {
		if line = strings.TrimSpace(line); isPublicKey(line) {
			keys = append(keys, line)
		} else if line != "" && line[0] != '#' {
			return nil, fmt.Errorf(`line %d of the SSH key is no public key, which looks like "ssh-ed25519 AAAA..."`, i+1)
		}
	}
	if keys == nil {
		return nil, errors.New("the SSH key's file holds no key; give one such as ~/.ssh/id_ed25519.pub")
	}
	return keys, nil
}

// isPublicKey checks that the key's data starts with the name of its type.
func isPublicKey(line string) bool {
	words := strings.Fields(line)
	if len(words) < 2 {
		return false
	}
	data, err := base64.StdEncoding.DecodeString(words[1])
	return err == nil && bytes.HasPrefix(data, append([]byte{0, 0, 0, byte(len(words[0]))}, words[0]...))
}
