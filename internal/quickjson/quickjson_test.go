package quickjson

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"
	"unicode/utf8"
)

type (
	volts float64
	inner struct {
		K string `json:"k,omitempty"`
		S []float32
	}
	// everything has each kind of field.
	everything struct {
		B   bool            `json:"b"`
		F   volts           `json:"f"`
		I   int             `json:"i"`
		L   int64           `json:"l"`
		U   uint64          `json:"u"`
		S   string          `json:"s"`
		Raw json.RawMessage `json:"raw"`
		One inner           `json:"one"`
		All []inner         `json:"all"`
		M   map[string]any  `json:"m"`
		P   *int8           `json:"p"`
		T   time.Time       `json:"t"`
		Y   []byte          `json:"y"`
		A   any             `json:"a"`
	}
	tree   struct{ C []tree }
	quoted struct {
		I int `json:"i,string"`
	}
	embedding struct{ inner }
)

func TestReadsTheUsualCaseByItself(t *testing.T) {
	s := &scanner{text: []byte(` {"b":true, "f":-1.5e3,"s":"a\"é\u00e9","m":{},"other":[null,{"a":0}],"all":[{"k":"x","S":[1,2]}]} `)}
	var got everything
	if !decoderOf[everything]().read(s, reflect.ValueOf(&got).Elem()) || !s.atEnd() {
		t.Errorf("it gave up at %q", s.text[s.at:])
	}
}

func agrees[T any](t *testing.T, text []byte) {
	t.Helper()
	var want T
	wantErr := json.Unmarshal(text, &want)
	if got, err := Decode[T](text); !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Errorf("%q gives %#v, %v; want %#v, %v", text, got, err, want, wantErr)
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	for _, text := range []string{
		`{"b":true,"f":-1.5e3,"i":-7,"l":9007199254740993,"u":18446744073709551615,"s":"a\u00e9\ud800\n","raw":{"x":[1, null]}}`,
		`{"ONE":{"\u212a":"x","ſ":[1,2]},"all":[{"k":"a"},null],"other":[{"a":"\""}]}`,
		`{"all":[{"k":"a"},{"k":"b"}],"all":[{"S":[]}],"one":{"k":"a"},"one":null,"s":"x","s":null}`,
		`{"raw":1,"raw":null}`, `{"i":1.0}`, `{"i":01}`, `{"f":1e999}`, `{"one":{"s":[1e39]}}`, `{"u":-0}`, `{"s":"` + "\xff\x01" + `"}`,
		`{"i":9223372036854775808}`, `{"i":-92233720368547758080}`, `{"u":28446744073709551616}`, `{"u":184467440737095516150}`,
		`{"m":{},"m":{"a":1},"p":1,"p":null,"t":"2020-01-02T03:04:05Z","y":"AA==","a":[1],"a":{}}`, `{"i":"1","k":"x"}`, `{"C":[{"C":[{"C":[{"C":[{}]}]}]}]}`,
		`["a long one, with \"escapes\" \\ \/ \b\f\n\r\t and ünïcödé", "", "\u12"]`, "{}\x00",
		`{"raw":[1,]}`, `{"raw":"\x"}`, `{"raw":1.e1}`, `{"b":true,}`, `{} x`, ` null `, `"text"`, `[1,2]`, `-`, ``,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		agrees[everything](t, text)
		agrees[[]string](t, text)
		agrees[float64](t, text)
		agrees[tree](t, text)
		agrees[quoted](t, text)
		agrees[embedding](t, text)
	})
}

func FuzzAppendEscaped(f *testing.F) {
	f.Add([]byte("{\"a\":\"\\\\ long enough for a word\n\x00é\"}"))
	f.Add([]byte("\xff\xfe\""))
	f.Fuzz(func(t *testing.T, text []byte) {
		quoted := append(AppendEscaped([]byte(`"`), text), '"')
		var got string
		if err := json.Unmarshal(quoted, &got); err != nil || !utf8.Valid(quoted) || got != string([]rune(string(text))) {
			t.Errorf("%q became %s: %v", text, quoted, err)
		}
	})
}
