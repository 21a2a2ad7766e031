package card

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	userDataFile      = "user-data"
	networkConfigFile = "network-config"
	cloudHeader       = "#cloud-config"
	installerPath     = "/boot/firmware/" + ownFolder + "install.sh"
)

// userData is cloud-init's file. It is edited as text, so that every line and
// comment stays as written, and each edit is checked against what it should mean.
type userData struct {
	text   string
	values map[string]any
	keys   []*yaml.Node // key, value, key, ...
}

func parseUserData(text string) (*userData, error) {
	if strings.TrimSpace(text) == "" {
		text = cloudHeader
	}
	if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), cloudHeader) {
		return nil, fmt.Errorf("%s does not start with %s; make that its first line", userDataFile, cloudHeader)
	}
	u := &userData{text: endLine(text), values: map[string]any{}}
	var document yaml.Node
	err := yaml.Unmarshal([]byte(u.text), &document)
	if err == nil && len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
		u.keys = document.Content[0].Content
		err = document.Decode(&u.values)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; mend it, or write the card again with Raspberry Pi Imager", userDataFile, err)
	}
	return u, nil
}

func (u *userData) host() string {
	_, value := u.find("hostname")
	if value == nil || value.Tag == "!!null" {
		return ""
	}
	host, _, _ := strings.Cut(value.Value, ".")
	return host
}

func (u *userData) makesUser() bool { return u.values["users"] != nil || u.values["user"] != nil }

func (u *userData) find(name string) (key, value *yaml.Node) {
	for i := 0; i < len(u.keys); i += 2 {
		if u.keys[i].Value == name {
			return u.keys[i], u.keys[i+1]
		}
	}
	return nil, nil
}

func (u *userData) setHost(host string) error {
	if u.values["hostname"] == host {
		return nil
	}
	entry := fmt.Sprintf("hostname: %q\n", host)
	key, _ := u.find("hostname")
	if key == nil {
		return u.accept(u.text+entry, "hostname", host)
	}
	lines := strings.SplitAfter(u.text, "\n")
	lines[min(key.Line, len(lines))-1] = entry
	return u.accept(strings.Join(lines, ""), "hostname", host)
}

// addInstaller puts it first, since a later command may restart the Pi or wait for the internet.
func (u *userData) addInstaller() error {
	command, entry := []any{"sh", installerPath}, "[sh, "+installerPath+"]"
	commands, _ := u.values["runcmd"].([]any)
	if slices.ContainsFunc(commands, func(c any) bool { return reflect.DeepEqual(c, command) }) {
		return nil
	}
	var edited string
	switch key, list := u.find("runcmd"); {
	case key == nil:
		edited = u.text + "runcmd:\n- " + entry + "\n"
	case list.Kind != yaml.SequenceNode:
		edited = u.insert(key.Line+1, 1, "- "+entry+"\n")
	case list.Style&yaml.FlowStyle != 0:
		edited = u.insert(list.Line, list.Column+1, entry+", ")
	default:
		edited = u.insert(list.Line, 1, strings.Repeat(" ", list.Column-1)+"- "+entry+"\n")
	}
	return u.accept(edited, "runcmd", append([]any{command}, commands...))
}

// insert counts lines and characters from 1, as the parser does.
func (u *userData) insert(line, column int, text string) string {
	lines := strings.SplitAfter(u.text, "\n")
	i := min(line, len(lines)) - 1
	old := []rune(lines[i])
	at := min(column-1, len(old))
	lines[i] = string(old[:at]) + text + string(old[at:])
	return strings.Join(lines, "")
}

func (u *userData) accept(text, key string, want any) error {
	u.values[key] = want
	edited, err := parseUserData(text)
	if err != nil || !reflect.DeepEqual(edited.values, u.values) {
		return fmt.Errorf("%s: %s cannot be set without changing something else; write each key at the start of a line of its own, and runcmd as a list", userDataFile, key)
	}
	*u = *edited
	return nil
}

// countryInNetworkConfig only reads the file: carctl's networks are NetworkManager profiles of their own.
func countryInNetworkConfig(text string) (string, error) {
	type network struct {
		Wifis map[string]struct {
			Country string `yaml:"regulatory-domain"`
		}
	}
	var file struct {
		Bare    network `yaml:",inline"`
		Network network
	}
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return "", fmt.Errorf("%s: %w; mend it, or write the card again with Raspberry Pi Imager", networkConfigFile, err)
	}
	for _, n := range []network{file.Network, file.Bare} {
		if country := n.Wifis["wlan0"].Country; country != "" {
			return country, nil
		}
	}
	return "", nil
}
