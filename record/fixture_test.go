package record_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/foxglove/mcap/go/mcap"
	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/record"
)

// The files in testdata/format1 stand for those that people have kept. If a test here fails, change the code, not them.
const format1 = "testdata/format1/"

// lost returns the first value of old that now lacks. Now may have more fields.
func lost(old, now any) error {
	switch was := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range was {
			if err := lost(value, fields[name]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	case []any:
		items, _ := now.([]any)
		if len(items) != len(was) {
			return fmt.Errorf("%d items became %d", len(was), len(items))
		}
		for i := range was {
			if err := lost(was[i], items[i]); err != nil {
				return err
			}
		}
		return nil
	case int64:
		if now == float64(was) {
			return nil
		}
	}
	if !reflect.DeepEqual(old, now) {
		return fmt.Errorf("%.80s became %.80s", fmt.Sprint(old), fmt.Sprint(now))
	}
	return nil
}

func decoded(unmarshal func([]byte, any) error, text []byte) (tree map[string]any) {
	check(unmarshal(text, &tree))
	return tree
}

// stored is all that the official library finds in a file.
func stored(data []byte) map[string]any {
	var messages []any
	found := map[string]any{}
	all := must(must(mcap.NewReader(bytes.NewReader(data))).Messages(mcap.UsingIndex(false), mcap.WithMetadataCallback(func(m *mcap.Metadata) error {
		found[m.Name] = decoded(json.Unmarshal, []byte(m.Metadata["info"]))
		return nil
	})))
	for {
		_, channel, m, err := all.NextInto(nil)
		if errors.Is(err, io.EOF) {
			found["messages"] = messages
			return found
		}
		check(err)
		messages = append(messages, map[string]any{"time": m.LogTime, channel.Topic: decoded(json.Unmarshal, m.Data)})
	}
}

func TestRecordingsOfTheFirstFormatOpenWhole(t *testing.T) {
	for _, name := range []string{"drive.mcap", "stop.mcap"} {
		t.Run(name, func(t *testing.T) {
			r := must(record.Open(format1 + name))
			defer r.Close()
			var again bytes.Buffer
			w := must(record.NewWriter(&again, r.Info()))
			for m, err := r.Next(); !errors.Is(err, io.EOF); m, err = r.Next() {
				if _, unknown := must(m, err).Body.(json.RawMessage); unknown {
					t.Fatalf("%s no longer has a type", m.Address)
				}
				check(w.Write(m))
			}
			check(w.Close())
			old := stored(must(os.ReadFile(format1 + name)))
			if err := lost(old, stored(again.Bytes())); err != nil || len(old["messages"].([]any)) < 50 {
				t.Fatal(err)
			}
			if m, _, _, err := r.Info().Course.Unpack(); err != nil || m == nil {
				t.Errorf("its map: %v", err)
			}
			if !slices.Contains(r.Info().Sensors, "lidar") || (r.Info().Stop != nil) != (name == "stop.mcap") {
				t.Errorf("it has the sensors %v, and the stop %v", r.Info().Sensors, r.Info().Stop)
			}
			loadsWhole(t, []byte(r.Info().Config))
		})
	}
}

func loadsWhole(t *testing.T, text []byte) {
	t.Helper()
	config, err := car.Parse("car.toml", text)
	if err == nil {
		err = lost(decoded(toml.Unmarshal, text), decoded(toml.Unmarshal, must(toml.Marshal(config))))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestSettingsOfTheFirstFormatLoadWhole(t *testing.T) {
	loadsWhole(t, must(os.ReadFile(format1+"car.toml")))
}
