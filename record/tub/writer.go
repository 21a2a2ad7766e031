package tub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const rowsInCatalog = 1000

// The inputs of Donkeycar's own drive loop, which adds rows only to a tub that has just these.
var (
	inputs = []string{"cam/image_array", "user/angle", "user/throttle", "user/mode"}
	types  = []string{"image_array", "float", "float", "str"}
)

// writer fills a new folder, and holds one catalog in memory.
type writer struct {
	folder  string
	created float64 // s since 1970
	session string
	state   catalogState
	catalog []byte
	lengths []int
}

func newWriter(folder string, created time.Time) (*writer, error) {
	w := &writer{
		folder: folder, created: float64(created.UnixMilli()) / 1000, session: created.Format("06-01-02") + "_0",
		state: catalogState{MaxLen: rowsInCatalog, Deleted: []number{}},
	}
	return w, os.MkdirAll(filepath.Join(folder, imagesFolder), 0o777)
}

// add numbers a row, and names its picture.
func (w *writer) add(r row, picture []byte) error {
	r.Index, r.Session = new(w.state.CurrentIndex), w.session
	r.Image = fmt.Sprintf("%d_cam_image_array_.jpg", int(*r.Index))
	text, err := json.Marshal(r)
	if err := cmp.Or(err, w.save(filepath.Join(imagesFolder, r.Image), picture)); err != nil {
		return err
	}
	w.catalog, w.lengths = append(append(w.catalog, text...), '\n'), append(w.lengths, len(text)+1)
	if w.state.CurrentIndex++; len(w.lengths) == rowsInCatalog {
		return w.endCatalog()
	}
	return nil
}

func (w *writer) endCatalog() error {
	if len(w.lengths) == 0 {
		return nil // Donkeycar cannot open an empty one
	}
	name := fmt.Sprintf("catalog_%d.catalog", len(w.state.Paths))
	err := cmp.Or(w.save(name, w.catalog), w.saveLines(name+"_manifest", map[string]any{
		"path": name + "_manifest", "created_at": w.created,
		"start_index": int(w.state.CurrentIndex) - len(w.lengths), "line_lengths": w.lengths,
	}))
	w.state.Paths, w.catalog, w.lengths = append(w.state.Paths, name), w.catalog[:0], w.lengths[:0]
	return err
}

func (w *writer) finish() error {
	if err := w.endCatalog(); err != nil {
		return err
	}
	sessions := map[string]any{"all_full_ids": []string{w.session}, "last_id": 0, "last_full_id": w.session}
	return w.saveLines(manifestName, inputs, types, struct{}{}, map[string]any{"created_at": w.created, "sessions": sessions}, w.state)
}

func (w *writer) saveLines(name string, values ...any) error {
	var text bytes.Buffer
	for _, value := range values {
		if err := json.NewEncoder(&text).Encode(value); err != nil {
			return err
		}
	}
	return w.save(name, text.Bytes())
}

func (w *writer) save(name string, content []byte) error {
	return os.WriteFile(filepath.Join(w.folder, name), content, 0o666)
}
