package console

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzOnlyItsOwnKeyRunsTheMotor(f *testing.F) {
	f.Add([]byte("\x1b[1;5A\x1bOD r\xff\x1b"))
	f.Fuzz(func(t *testing.T, typed []byte) {
		if keys := parseKeys(typed); len(keys) > len(typed) || slices.Contains(keys, run) && !bytes.ContainsAny(typed, "rR") {
			t.Errorf("got %v", keys)
		}
	})
}
