package record_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/topic"
)

// officialPython also stands for the rest of what .ci/setup installs.
func officialPython(t *testing.T) string {
	python := os.Getenv("CARCTL_TEST_PYTHON")
	if python == "" {
		t.Skip("set CARCTL_TEST_PYTHON to a Python that has .ci/requirements.txt, and run `npm ci`")
	}
	return python
}

func outputOf[T any](t *testing.T, program string, args ...string) (decoded T) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(program, args, err)
	}
	check(json.Unmarshal(output, &decoded))
	return decoded
}

type jsonSchema struct {
	Type, ContentEncoding string
	Properties            map[string]*jsonSchema
	Items                 *jsonSchema
	Required              []string
	Minimum, Maximum      *float64
}

// dumped is a topic as testdata/dump.py prints it.
type dumped struct {
	Name   string
	Schema *jsonSchema
	Bodies []any
}

// within reports the first part of s that other lacks, or describes differently.
func (s *jsonSchema) within(other *jsonSchema) error {
	if other == nil || s.Type != other.Type || s.ContentEncoding != other.ContentEncoding {
		return fmt.Errorf("is %+v, not %+v", other, s)
	}
	for name, property := range s.Properties {
		if err := property.within(other.Properties[name]); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	if s.Items != nil {
		return s.Items.within(other.Items)
	}
	return nil
}

func (s *jsonSchema) admits(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for name, property := range s.Properties {
			if field, present := v[name]; present && !property.admits(field) || !present && slices.Contains(s.Required, name) {
				return false
			}
		}
		return s.Type == "object"
	case []any:
		return s.Type == "array" && !slices.ContainsFunc(v, func(item any) bool { return !s.Items.admits(item) })
	case float64:
		inRange := (s.Minimum == nil || v >= *s.Minimum) && (s.Maximum == nil || v <= *s.Maximum)
		return inRange && (s.Type == "number" || s.Type == "integer" && v == math.Trunc(v))
	case string:
		return s.Type == "string"
	}
	return false
}

func TestOtherProgramsOpenWhatTheCarWrites(t *testing.T) {
	python := officialPython(t)
	r := newRig(t, rigOptions{radius: 8}).setOff(0.5, 0.5)
	r.start("drive")
	r.pass(time.Second)
	must(ask[topic.Recording](r, topic.RecordTrim, topic.RecordingName{}))
	r.pass(time.Second)
	check(os.WriteFile(r.path("mended"), r.download("drive").Body.Bytes(), 0o600))
	_ = topic.CarStop.Send(r.driver, topic.Stop{Reason: "a mishap"})
	r.pass(600 * time.Millisecond)
	r.stop()

	var drive map[string]dumped
	for _, path := range []string{filepath.Join(r.home, "stops", "stop-0001.mcap"), r.path("mended"), r.path("drive")} {
		drive = outputOf[map[string]dumped](t, python, "testdata/dump.py", path)
		_, _, ours := read(t, path)
		for address, messages := range ours {
			if len(drive[address].Bodies) != len(messages) {
				t.Errorf("%s: Python reads %d of the %d messages on %s", path, len(drive[address].Bodies), len(messages), address)
			}
		}
	}

	published := outputOf[map[string]*jsonSchema](t, "node", "-p",
		`const { CompressedImage, LaserScan, PoseInFrame, FrameTransform } = require("@foxglove/schemas/jsonschema");
		JSON.stringify({ CompressedImage, LaserScan, PoseInFrame, FrameTransform })`)
	for address, name := range map[string]string{"sensor.frame": "CompressedImage", "sensor.scan": "LaserScan", "sim.truth": "PoseInFrame", "foxglove.tf": "FrameTransform"} {
		got := drive[address]
		if err := published[name].within(got.Schema); err != nil || got.Name != "foxglove."+name {
			t.Fatalf("%s is a %q: %v", address, got.Name, err)
		}
		for _, body := range got.Bodies {
			if !published[name].admits(body) {
				t.Fatalf("this is no %s: %.500s", name, fmt.Sprint(body))
			}
		}
	}
	picture := drive["sensor.frame"].Bodies[0].(map[string]any)
	if _, err := jpeg.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(picture["data"].(string)))); err != nil || picture["format"] != "jpeg" {
		t.Errorf("a picture in the format %q: %v", picture["format"], err)
	}
}
