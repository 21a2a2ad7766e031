package card

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	cmdlineFile = "cmdline.txt"
	countryKey  = "cfg80211.ieee80211_regdom"
	runKey      = "systemd.run"
)

// cmdline is the kernel's arguments.
type cmdline []string

var cmdlineWord = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

func parseCmdline(text string) (cmdline, error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "\n") {
		return nil, fmt.Errorf("%s has several lines, and the Pi reads only the first; make them one", cmdlineFile)
	}
	c := cmdline(cmdlineWord.FindAllString(text, -1))
	if c.value("root") == "" {
		return nil, fmt.Errorf("%s has no root=, so this is no card that a Pi can start from; write it again with Raspberry Pi Imager", cmdlineFile)
	}
	return c, nil
}

func (c cmdline) String() string { return strings.Join(c, " ") + "\n" }

func (c cmdline) value(key string) (value string) {
	for _, word := range c {
		if v, ok := strings.CutPrefix(word, key+"="); ok {
			value = v
		}
	}
	return value
}

// neverBooted looks for the request to grow the system, which the first boot removes.
func (c cmdline) neverBooted() bool {
	return slices.Contains(c, "resize") || strings.HasSuffix(c.value("init"), "/firstboot")
}

// withCountry keeps the country ahead of systemd.run, from which on Imager's script cuts the line.
func (c cmdline) withCountry(code string) cmdline {
	c = slices.DeleteFunc(slices.Clone(c), func(word string) bool { return strings.HasPrefix(word, countryKey+"=") })
	at := slices.IndexFunc(c, func(word string) bool { return strings.HasPrefix(word, runKey) })
	if at < 0 {
		at = len(c)
	}
	return slices.Insert(c, at, countryKey+"="+code)
}
