package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/internal/grid"
)

// Whatever is read as one of the car's bodies can be written again, as a download or a shortening does.
func FuzzBodies(f *testing.F) {
	addresses := slices.Sorted(maps.Keys(decoders))
	for _, m := range drive(1) {
		stored, _ := dress(m, 0)
		f.Add(uint8(max(slices.Index(addresses, m.Address), 0)), must(json.Marshal(stored)))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		address := addresses[int(which)%len(addresses)]
		body, err := decodeBody(address, data)
		if err != nil {
			return
		}
		var out bytes.Buffer
		w := must(NewWriter(&out, Info{}))
		if err := w.Write(Message{Address: address, Body: body}); errors.Is(err, ErrUnfit) {
			return
		}
		check(w.Close())
		same(t, len(rest(readerOf(out.Bytes()))), 1)
	})
}

func FuzzCourse(f *testing.F) {
	seed := PackCourse(grid.New(3, 2, 0.05, grid.Pose{}), nil, nil)
	f.Add(int8(3), int8(2), 0.05, seed.Cells)
	f.Fuzz(func(t *testing.T, width, height int8, resolution float64, cells []byte) {
		m, _, _, err := (&Course{Width: int(width), Height: int(height), Resolution: resolution, Cells: cells}).Unpack()
		if err != nil {
			return
		}
		if w, h := m.Size(); w != int(width) || h != int(height) {
			t.Fatalf("%d by %d cells became %d by %d", width, height, w, h)
		}
	})
}

func FuzzNames(f *testing.F) {
	for _, name := range []string{"lap", "../x", "a/b", `a\b`, ".x", "x.mcap.mcap", " ", "\xff", "stop--1", "a*b", "NUL"} {
		f.Add(name)
	}
	folder := shelf(f.TempDir())
	f.Fuzz(func(t *testing.T, wanted string) {
		if stopNumber(wanted) < 0 || len(wanted) <= MaxAddressBytes && !Matcher(wanted)(strings.ToValidUTF8(wanted, "\uFFFD")) {
			t.Fatal("it has a negative number, or does not match itself")
		}
		name, created, err := folder.create(wanted)
		if err != nil {
			return
		}
		check(created.Close())
		path := must(folder.find(name))
		same(t, []string{filepath.Dir(created.Name()), path}, []string{string(folder), created.Name()})
		same(t, must(folder.list())[0].Name, name)
		check(os.Remove(path))
	})
}
