package tomlfile_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	_ "github.com/carctl/carctl/internal/seeded"
	"github.com/carctl/carctl/internal/tomlfile"
)

type wheel struct {
	Size  float64 `toml:"size,omitempty"`
	Count int     `toml:"count,omitempty"`
}

type file struct {
	Name   string                        `toml:"name,omitempty"`
	Tags   []string                      `toml:"tags,omitempty"`
	Fast   bool                          `toml:"fast,omitempty"`
	Front  *wheel                        `toml:"front,omitempty"`
	Rear   *wheel                        `toml:"rear,omitempty"`
	Pilots map[string]map[string]float64 `toml:"pilots,omitempty"`
}

func TestAMistakeGivesItsLineAndCure(t *testing.T) {
	for text, want := range map[string]string{
		"name = 'a'\nNAME = 'b'":             "2: name is given twice, first on line 1; remove one",
		"[front]\n\n[rear]\n[Front]":         "4: front is given twice, first on line 1",
		"front.size = 1\n[front]\nsize=2":    "3: front.size is given twice, first on line 1",
		"\n[front]\nsise = 1":                "3: front.sise is not a known key; correct it to one of size, count",
		"\n\n[frunt]":                        "3: frunt is not a known key; correct it to one of name, tags",
		"name.first = 'a'":                   "1: name.first is not a known key; remove it",
		"\nname = 3":                         "2: name must be text in quotes",
		"[front]\nsize = '1'":                "2: front.size must be a number, without quotes",
		"front = {size = 1, count = 1.5}":    "1: front.count must be a whole number",
		"fast = 'yes'":                       "1: fast must be true or false",
		"tags = 'a'":                         "1: tags must be a list",
		"\n[[front]]":                        "2: front must be a table, with its name in single square brackets",
		"\r\n\r\nname = buggy":               "3: ",
		"[front]\nsize = 0,3":                "numbers like 1500 or 0.3",
		"name = “a”":                         "straight quotes",
		"\nname = \"a":                       "2: ",
		"\nname =":                           "2: ",
		"\n\ntags = [1]":                     "3: ",
		"tags = " + strings.Repeat("[", 1e5): "1: ",
	} {
		if _, err := tomlfile.Decode([]byte(text), new(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestKeysMayBeInAnyCaseAndValuesKeepTheirs(t *testing.T) {
	var got file
	_, err := tomlfile.Decode([]byte("NAME = 'Buggy'\n[Front]\nSize = 2\n[PILOTS.Gap]\nSpeed = 3"), &got)
	want := file{Name: "Buggy", Front: &wheel{Size: 2}, Pilots: map[string]map[string]float64{"gap": {"speed": 3}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSetChangesNothingElse(t *testing.T) {
	for _, c := range []struct {
		text, key string
		value     any
		want      string
	}{
		{"# top\n[Front]\nSIZE  =  1 # mm\n", "front.size", 2.0, "# top\n[Front]\nSIZE  =  2 # mm\n"},
		{"[front]\r\nsize = 1 # mm\r\n\r\n[rear]\r\n", "front.count", 4, "[front]\r\nsize = 1 # mm\r\ncount = 4\r\n\r\n[rear]\r\n"},
		{"[front]", "front.size", 0.5, "[front]\nsize = 0.5"},
		{"name = 'a'", "rear.size", 1.0, "name = 'a'\n\n[rear]\nsize = 1\n"},
		{"[front]\n", "name", "v1.0", "name = \"v1.0\"\n[front]\n"},
		{"front.size = 1\n", "front.count", 2, "front.size = 1\nfront.count = 2\n"},
		{"front = {size = 1}\n", "front.count", 2, "front = {size = 1, count = 2}\n"},
		{"front = {}\n", "front.count", 2, "front = {count = 2}\n"},
		{"name = 'a'\n", "front", map[string]any{}, "name = 'a'\n\n[front]\n"},
		{"[front]\r\nsize = 1 # mm\r\ncount = 2", "front.size", nil, "[front]\r\ncount = 2"},
		{"[front]\nsize = 1\n# mine\n[rear]\n", "front", nil, "# mine\n[rear]\n"},
		{"front = {size = 1, count = 2}\n", "front.size", nil, "front = {count = 2}\n"},
		{"front = {size = 1, count = 2}\n", "front.count", nil, "front = {size = 1}\n"},
		{"tags = [\n'a',\n]\nfast = true\n", "tags", nil, "fast = true\n"},
		{"fast = true\n", "name", nil, "fast = true\n"},
	} {
		if got, err := tomlfile.Set([]byte(c.text), c.key, c.value); err != nil || string(got) != c.want {
			t.Errorf("%q with %s = %v: got %q, %v", c.text, c.key, c.value, got, err)
		}
	}
}

func TestChangesTurnOneFileIntoAnother(t *testing.T) {
	wheels := rapid.Ptr(rapid.Custom(func(t *rapid.T) wheel {
		return wheel{float64(rapid.IntRange(0, 40).Draw(t, "size")) / 4, rapid.IntRange(0, 2).Draw(t, "count")}
	}), true)
	files := rapid.Custom(func(t *rapid.T) file {
		return file{Name: rapid.String().Draw(t, "name"), Front: wheels.Draw(t, "front"), Rear: wheels.Draw(t, "rear")}
	})
	rapid.Check(t, func(t *rapid.T) {
		from, to := files.Draw(t, "from"), files.Draw(t, "to")
		var text strings.Builder
		text.WriteString("# mine\n")
		if err := toml.NewEncoder(&text).SetTablesInline(rapid.Bool().Draw(t, "inline")).Encode(from); err != nil {
			t.Fatal(err)
		}
		values, err := tomlfile.Changes(from, to)
		if err != nil {
			t.Fatal(err)
		}
		edited, err := tomlfile.SetAll([]byte(text.String()), values)
		var got file
		if err == nil {
			_, err = tomlfile.Decode(edited, &got)
		}
		if err != nil || !reflect.DeepEqual(got, to) || !strings.Contains(string(edited), "# mine\n") {
			t.Fatalf("got %q, %v", edited, err)
		}
	})
}

func FuzzDecodeAndSet(f *testing.F) {
	f.Add("name = 'a'\nfront = {size = 1}\n[rear]\ncount = 2 # c\n[pilots.gap]\nspeed = 1")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := tomlfile.Decode([]byte(text), new(file)); err != nil {
			return
		}
		edited, err := tomlfile.SetAll([]byte(text), map[string]any{"front.count": 7, "rear": nil})
		var got file
		if err == nil {
			_, err = tomlfile.Decode(edited, &got)
		}
		if err != nil || got.Front.Count != 7 || got.Rear != nil {
			t.Fatalf("got %q, %v", edited, err)
		}
	})
}
