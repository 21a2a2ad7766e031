package motor

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/internal/outputtest"
)

// Tables as an owner writes them, with ; for a line break.
const (
	ends        = `output = "pwm:13"; forward_us = 2000; neutral_us = 1500; reverse_us = 1000;`
	braked      = `kind = "esc";` + ends
	direct      = `kind = "esc-direct";` + ends
	forwardOnly = `kind = "esc-forward"; output = "pwm:13"; forward_us = 2000; neutral_us = 1000;`
	unconfirmed = `kind = "esc"; output = "pwm:13";`
	threeWire   = `kind = "hbridge"; output = "pwm:13"; in1 = "gpio:23"; in2 = "gpio:24";`
	twoPWM      = `kind = "hbridge"; in1 = "pwm:12"; in2 = "pwm:13";`
	leftESC     = `[left]; kind = "esc-direct"; output = "pwm:12"; forward_us = 2000; neutral_us = 1500; reverse_us = 1000;`
	twoESCs     = `kind = "differential";` + leftESC + `[right];` + direct
)

func decode(table string) (c Config) {
	text := strings.NewReader(strings.ReplaceAll(table, ";", "\n"))
	if err := toml.NewDecoder(text).DisallowUnknownFields().Decode(&c); err != nil {
		panic(err)
	}
	return c
}

func TestGoodTablesAreValidAndSurviveSaving(t *testing.T) {
	for _, table := range []string{braked, direct, forwardOnly, unconfirmed, threeWire, twoPWM, twoESCs, `kind = " ESC ";` + ends, direct + "arming_seconds = 0; limit = 1"} {
		c := decode(table)
		if err := c.Validate(); err != nil {
			t.Errorf("%s: %v", table, err)
		}
		saved, err := toml.Marshal(c)
		if err != nil || !reflect.DeepEqual(decode(string(saved)), c) {
			t.Errorf("%s was saved as %s, %v", table, saved, err)
		}
	}
}

func TestDefaults(t *testing.T) {
	if c := decode(braked); c.ThrottleLimit() != 0.3 || !c.Confirmed() || !c.Reverses() || c.Steers() {
		t.Errorf("an ordinary ESC: %+v", c)
	}
	if decode(unconfirmed).Confirmed() || decode(forwardOnly).Reverses() || !decode(twoESCs).Steers() {
		t.Error("a kind is misdescribed")
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	for _, c := range []struct{ key, table string }{
		{"kind", ends},
		{"kind", `kind = "brushless";` + ends},
		{"output", `kind = "esc"`},
		{"limit", braked + "limit = 30"},
		{"limit", braked + "limit = 0"},
		{"limit", braked + "limit = nan"},
		{"arming_seconds", braked + "arming_seconds = 2.5"},
		{"dead_band_us", braked + "dead_band_us = 1540"},
		{"forward_us", unconfirmed + "forward_us = 2.0"},
		{"forward_us", unconfirmed + "neutral_us = 1500; forward_us = 1500; reverse_us = 1000"},
		{"reverse_us", unconfirmed + "neutral_us = 1500; forward_us = 2000"},
		{"neutral_us", unconfirmed + "neutral_us = 1000; forward_us = 2000; reverse_us = 1000"},
		{"in1", braked + `in1 = "gpio:5"`},
		{"neutral_us", threeWire + "neutral_us = 1500"},
		{"output", `kind = "hbridge"; in1 = "gpio:23"; in2 = "gpio:24"`},
		{"in2", `kind = "hbridge"; in1 = "pwm:12"`},
		{"standby", threeWire + `standby = "pwm:12"`},
		{"standby", threeWire + `standby = "gpio:13"`},
		{"right", `kind = "differential";` + leftESC},
		{"right.limit", twoESCs + "limit = 0.5"},
		{"right.kind", `kind = "differential";` + leftESC + `[right]; kind = "differential"`},
		{"right.in1", `kind = "differential";` + leftESC + `[right];` + twoPWM},
	} {
		if err := decode(c.table).Validate(); outputtest.BlamedKey(err) != c.key {
			t.Errorf("%s: got %v, want blame on %s", c.table, err, c.key)
		}
	}
}
