// Package tub exchanges recordings with Donkeycar, as its version 2 tubs.
//
// A tub is a folder: manifest.json, catalogs with a row of JSON for each
// picture, and the pictures under images/. Its angle is a steer, from -1 (left)
// to 1, and its throttle is a share of the motor's whole range.
package tub

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	manifestName = "manifest.json"
	imagesFolder = "images"

	maxManifestBytes = 64 << 20
)

var (
	catalogName  = regexp.MustCompile(`^(?i)catalog_(\d{1,9})\.catalog$`)
	v1RecordName = regexp.MustCompile(`^record_\d+\.json$`)
)

// catalogState is the manifest's last line.
type catalogState struct {
	Paths        []string `json:"paths"`
	CurrentIndex number   `json:"current_index"`
	MaxLen       number   `json:"max_len"`
	Deleted      []number `json:"deleted_indexes"`
}

// folder is an open tub. No name or link in it can lead outside.
type folder struct {
	root     *os.Root
	catalogs []string // as found, in order, whatever the manifest says
	state    *catalogState
	unused   []string // inputs that have no place in a recording
}

func open(name string, report *Report) (*folder, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and a tub is a folder; name the folder that holds %s, and unpack an archive first", name, manifestName)
	}
	root, err := os.OpenRoot(name)
	if err != nil {
		return nil, fmt.Errorf("%w; name the tub's folder, such as mycar/data", err)
	}
	f := &folder{root: root}
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if catalogName.MatchString(entry.Name()) {
			f.catalogs = append(f.catalogs, entry.Name())
		}
	}
	if len(f.catalogs) == 0 {
		defer root.Close()
		return nil, cmp.Or(err, notATub(name, root.FS(), entries))
	}
	slices.SortFunc(f.catalogs, func(a, b string) int { return cmp.Compare(catalogNumber(a), catalogNumber(b)) })
	f.readManifest(report)
	return f, nil
}

func catalogNumber(name string) int {
	n, _ := strconv.Atoi(catalogName.FindStringSubmatch(name)[1]) // nine digits at most
	return n
}

func notATub(name string, files fs.FS, entries []fs.DirEntry) error {
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "meta.json" || v1RecordName.MatchString(e.Name()) }) {
		return fmt.Errorf("%s is a version 1 tub, from Donkeycar 3 or older; convert it with Donkeycar's scripts/convert_to_tub_v2.py", name)
	}
	if inner, _ := fs.Glob(files, "*/catalog_0.catalog"); len(inner) > 0 {
		return fmt.Errorf("%s is not a tub, but holds one; name %s", name, filepath.Join(name, path.Dir(inner[0])))
	}
	return fmt.Errorf("%s is not a tub, as it has no catalog_N.catalog; name the folder that Donkeycar records to, such as mycar/data", name)
}

// readManifest does without one: Donkeycar rewrites its last line for every row, so a power cut often takes it.
func (f *folder) readManifest(report *Report) {
	file, err := f.openFile(manifestName)
	if err == nil {
		defer file.Close()
		f.unused, f.state, err = parseManifest(file)
	}
	if err != nil {
		report.notef("%s cannot be read (%v), so rows that were deleted in Donkeycar are imported too", manifestName, err)
		return
	}
	slices.Sort(f.state.Deleted)
	f.unused = without(f.unused, imported)
	if absent := without(f.state.Paths, f.catalogs); len(absent) > 0 {
		report.notef("%s lists catalogs that are missing: %d, the first %.60q", manifestName, len(absent), absent[0])
	}
	if unlisted := without(f.catalogs, f.state.Paths); len(unlisted) > 0 {
		report.notef("%s leaves out catalogs, which were read all the same: %d, the first %s", manifestName, len(unlisted), unlisted[0])
	}
}

func without(names, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	})
}

func parseManifest(r io.Reader) (inputs []string, state *catalogState, err error) {
	values := json.NewDecoder(asText(io.LimitReader(r, maxManifestBytes)))
	var types, notes, sessions json.RawMessage
	state = new(catalogState)
	for _, into := range []any{&inputs, &types, &notes, &sessions, state} {
		if err := values.Decode(into); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, nil, errors.New("it is cut short")
		} else if err != nil {
			return nil, nil, err
		}
	}
	return inputs, state, nil
}

func (f *folder) deleted(index number) bool {
	if f.state == nil {
		return false
	}
	_, found := slices.BinarySearch(f.state.Deleted, index)
	return found
}

// openFile refuses a pipe or a device, which could block for ever.
func (f *folder) openFile(name string) (*os.File, error) {
	info, err := f.root.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not an ordinary file", name)
	}
	return f.root.Open(name)
}

func asText(r io.Reader) *bufio.Reader {
	return bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}
