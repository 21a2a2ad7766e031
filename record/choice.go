package record

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/topic"
)

const maxChosenTopics = 256

var errTooManyTopics = fmt.Errorf("a recording takes up to %d topics", maxChosenTopics)

// chosenTopics returns the addresses that a request means. A pattern stands for those that match it now.
func chosenTopics(b *bus.Bus, request topic.RecordRequest) ([]string, error) {
	wanted := request.Topics
	if len(wanted) == 0 {
		wanted = DefaultTopics
	} else if len(wanted) > maxChosenTopics {
		return nil, errTooManyTopics
	}
	types := bus.Topics()
	known := slices.Collect(maps.Keys(types))
	for _, stats := range b.Stats() {
		known = append(known, stats.Address)
	}
	chosen := map[string]bool{}
	for _, address := range wanted {
		if !recordable(address, types[address]) {
			return nil, fmt.Errorf("%.40q cannot be recorded; `carctl bus list --all` shows the addresses", address)
		}
		matches := []string{address}
		if strings.Contains(address, "*") {
			fits := Matcher(address)
			matches = slices.DeleteFunc(slices.Clone(known), func(a string) bool { return !fits(a) || !recordable(a, types[a]) })
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("no address matches %.40q; `carctl bus list --all` shows them", address)
		}
		for _, match := range matches {
			chosen[match] = true
		}
		if len(chosen) > maxChosenTopics {
			return nil, errTooManyTopics
		}
	}
	if request.NoCamera {
		delete(chosen, topic.SensorFrame.Address())
	}
	return slices.Sorted(maps.Keys(chosen)), nil
}

// Matcher returns a test of addresses against a pattern, in which * stands for any text.
func Matcher(pattern string) func(address string) bool {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$").MatchString
}

// recordable refuses the file's own addresses, and bodies that hold a password, since recordings get passed around.
func recordable(address string, body reflect.Type) bool {
	confidential := body != nil && body.Implements(reflect.TypeFor[interface{ Confidential() }]())
	own := slices.Contains([]string{SetupAddress, momentAddress, transformAddress}, address)
	return address != "" && len(address) <= MaxAddressBytes && !strings.HasPrefix(address, "bus.private.") && !own && !confidential
}
