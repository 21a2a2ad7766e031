package bridge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Permit allows messages through the bridge in one direction. With neither
// Address nor Regex it covers every address, but none covers those under
// "bus.private.", where nodes keep their shared data.
type Permit struct {
	Address string
	// Regex must cover the whole address. It is ignored if Address is set.
	Regex string
	// Match lists fields that the body must have, with these values. Nested
	// objects are matched in the same way.
	Match map[string]any
}

type rule struct {
	address string
	regex   *regexp.Regexp
	match   map[string]any
}

type rules []rule

func compile(permits []Permit) (rules, error) {
	compiled := make(rules, len(permits))
	for i, p := range permits {
		r := &compiled[i]
		if r.address = p.Address; p.Address == "" && p.Regex != "" {
			// Compiled alone first, so that a stray bracket cannot escape the anchors.
			if _, err := regexp.Compile(p.Regex); err != nil {
				return nil, fmt.Errorf("bridge: permit %q: %w", p.Regex, err)
			}
			var err error
			if r.regex, err = regexp.Compile("^(?:" + p.Regex + ")$"); err != nil {
				return nil, fmt.Errorf("bridge: permit %q: %w", p.Regex, err)
			}
		}
		// Through JSON, so that its numbers compare equal to a body's.
		encoded, err := json.Marshal(p.Match)
		if err == nil {
			err = json.Unmarshal(encoded, &r.match)
		}
		if err != nil {
			return nil, fmt.Errorf("bridge: permit's match: %w", err)
		}
	}
	return compiled, nil
}

// covering returns the rules for an address.
func (all rules) covering(address string) rules {
	if strings.HasPrefix(address, "bus.private.") {
		return nil
	}
	var found rules
	for _, r := range all {
		if r.address == address || r.address == "" && (r.regex == nil || r.regex.MatchString(address)) {
			found = append(found, r)
		}
	}
	return found
}

// admit reports whether any rule allows the body.
func (all rules) admit(body json.RawMessage) bool {
	if slices.ContainsFunc(all, func(r rule) bool { return len(r.match) == 0 }) {
		return true
	}
	var object map[string]any
	if len(all) == 0 || json.Unmarshal(body, &object) != nil {
		return false
	}
	return slices.ContainsFunc(all, func(r rule) bool { return matches(r.match, object) })
}

func matches(want, object map[string]any) bool {
	for field, wanted := range want {
		got, present := object[field]
		if nested, isObject := wanted.(map[string]any); isObject {
			inner, _ := got.(map[string]any)
			present = inner != nil && matches(nested, inner)
		} else {
			present = present && reflect.DeepEqual(wanted, got)
		}
		if !present || hasLookalike(object, field) {
			return false
		}
	}
	return true
}

// hasLookalike finds a field that differs only in case, which a Go consumer's
// decoder would take in place of the one that was matched.
func hasLookalike(object map[string]any, field string) bool {
	for other := range object {
		if other != field && strings.EqualFold(other, field) {
			return true
		}
	}
	return false
}
