package tub

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func picture(t testing.TB) []byte {
	var encoded bytes.Buffer
	must(t, jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, 16, 12)), nil))
	return encoded.Bytes()
}

// files are a tub's, by their paths in it.
type files map[string]string

// rowText is a row as Donkeycar writes it. Its angle is a hundredth of its index.
func rowText(index int, ms int64, session string) string {
	return fmt.Sprintf(`{"_index": %d, "_session_id": %q, "_timestamp_ms": %d, "cam/image_array": "%d_cam_image_array_.jpg", `+
		`"user/angle": %v, "user/mode": "user", "user/throttle": 0.5}`+"\n", index, session, 1.7e12+ms, index, float64(index)/100)
}

// sound returns a tub whose rows are 40 ms apart.
func sound(t testing.TB, rows int) files {
	f := files{manifestName: fmt.Sprintf(`["cam/image_array", "user/angle", "user/throttle", "user/mode"]
["image_array", "float", "float", "str"]
{}
{"created_at": 1700000000.0}
{"paths": ["catalog_0.catalog"], "current_index": %d, "max_len": 1000, "deleted_indexes": []}
`, rows)}
	var catalog strings.Builder
	for i := range rows {
		catalog.WriteString(rowText(i, 40*int64(i), "a"))
		f[imagePath(i)] = string(picture(t))
	}
	f[firstCatalog] = catalog.String()
	return f
}

const firstCatalog = "catalog_0.catalog"

func imagePath(index int) string { return fmt.Sprintf("images/%d_cam_image_array_.jpg", index) }

func (f files) edit(name, old, replacement string) {
	f[name] = strings.ReplaceAll(f[name], old, replacement)
}

func (f files) save(t testing.TB) string {
	folder := filepath.Join(t.TempDir(), "tub")
	must(t, os.MkdirAll(folder, 0o777))
	for name, content := range f {
		path := filepath.Join(folder, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return folder
}

// load imports a tub, and returns what is recorded and what is said.
func load(t testing.TB, folder string) (states []topic.State, frames []topic.Frame, said string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "tub.mcap")
	report, err := Import(t.Context(), folder, out, ImportOptions{View: UsualView})
	must(t, err)
	r, err := record.Open(out)
	must(t, err)
	defer r.Close()
	for {
		m, err := r.Next()
		if errors.Is(err, io.EOF) {
			return states, frames, strings.Join(report.Lines(), "\n")
		}
		must(t, err)
		switch body := m.Body.(type) {
		case topic.State:
			states = append(states, body)
		case topic.Frame:
			frames = append(frames, body)
		}
	}
}

func stream(messages []record.Message) iter.Seq2[record.Message, error] {
	return func(yield func(record.Message, error) bool) {
		for _, m := range messages {
			if !yield(m, nil) {
				return
			}
		}
	}
}
