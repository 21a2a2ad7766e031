package inspect_test

import (
	"encoding/json"
	"testing"

	"github.com/carctl/carctl/node/inspect"
)

func TestParseBody(t *testing.T) {
	for typed, want := range map[string]string{
		`{"a": 1}`: `{"a": 1}`, "5": "5", "Ada": `"Ada"`, "": `""`, "007": `"007"`, "\uFEFF[1]\r\n": "[1]", "\xff\xfe[\x00]\x00": "[]",
		"{a: 1}": "", ` "open`: "", "caf\xe9": "",
	} {
		if got, err := inspect.ParseBody(typed); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %s and %v, want %s", typed, got, err, want)
		}
	}
}

func FuzzParseBody(f *testing.F) {
	f.Add(`{"a": [1]}`)
	f.Add("\uFEFFplain")
	f.Fuzz(func(t *testing.T, typed string) {
		if body, err := inspect.ParseBody(typed); err == nil && !json.Valid(body) {
			t.Errorf("gave %q", body)
		}
	})
}

func TestASenderCannotSteerTheTerminal(t *testing.T) {
	if got := (inspect.Sighting{Address: "a\x1b[2J", From: "b\n", Body: []byte("\"\u009b\"")}).String(); got != "a [2J\tb \t\" \"" {
		t.Errorf("got %q", got)
	}
}
