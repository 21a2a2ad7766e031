package conf_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/carctl/carctl/node/conf"
)

func encoded(t testing.TB, v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryWayOfSavingGivesTheSameValues(t *testing.T) {
	const want = `{"id":9007199254740993,"maxSpeed":1.5,"pins":[1,{"A":true}]}`
	utf16 := "\xff\xfe" + strings.Join(strings.Split(want, ""), "\x00") + "\x00"
	for name, text := range map[string]string{
		"a.json": want, "A.JSON": "\ufeff" + want + "\r\n", "powershell.json": utf16, "app.conf": " " + want,
		"a.toml": "\ufeff# speeds\r\nid = 9007199254740993\r\nmaxSpeed\u00a0= 1.5\r\npins = [1, {A = true}]",
	} {
		if values, err := conf.Parse(name, strings.NewReader(text)); err != nil || encoded(t, values) != want {
			t.Errorf("%s: got %v, %v", name, values, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"a.json", "{\n\"a\": 1,\n}", "a.json:3: invalid character '}'"},
		{"a.json", "{\"a\": 1,\n\"a\": 2}", `a.json:2: "a" is given twice`},
		{"a.json", "[1]", "must hold one object"},
		{"a.json", "", "a.json:1: unexpected end"},
		{"a.json", strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested more than 100 deep"},
		{"a.toml", "a = " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested more than 100 deep"},
		{"a.toml", "a = 1\nb = hello", "a.toml:2: "},
		{"a.toml", "speed = nan", "speed is NaN"},
		{"a.toml", strings.Repeat("#", conf.MaxBytes+1), "over 1 MiB"},
	} {
		if _, err := conf.Parse(c[0], strings.NewReader(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.30q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestWithMergesTablesAndChangesNeither(t *testing.T) {
	below := conf.Values{"db": map[string]any{"host": "a", "port": 1}, "list": []any{1, 2}}
	merged := below.With(conf.Values{"db": map[string]any{"port": 2}, "list": []any{3}})
	if got := encoded(t, []any{merged, below}); got != `[{"db":{"host":"a","port":2},"list":[3]},{"db":{"host":"a","port":1},"list":[1,2]}]` {
		t.Error(got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"a": [1, {"": null}], "b": "c"}`)
	f.Add("a = 1979-05-27\n[[b]]\nc = {d = 1.5}")
	f.Fuzz(func(t *testing.T, text string) {
		values, err := conf.Parse("f", strings.NewReader(text))
		if err != nil {
			return
		}
		if _, err := conf.Parse("f.json", strings.NewReader(encoded(t, values))); err != nil {
			t.Errorf("its values are no JSON: %v", err)
		}
	})
}
