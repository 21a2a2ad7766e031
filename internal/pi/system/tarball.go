package system

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Mode returns the permissions of one of carctl's files, of which only the programs can be run.
func Mode(name string) int64 {
	if base := path.Base(name); strings.HasPrefix(base, "carctl") && path.Ext(base) == "" {
		return 0o755
	}
	return 0o644
}

// Tarball packs files, by relative path, as a .tar.gz.
func Tarball(files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	var err error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: name, Mode: Mode(name), Size: int64(len(files[name])), ModTime: time.Now().Truncate(time.Second)}
		if err = archive.WriteHeader(header); err != nil {
			return nil, err
		}
		_, _ = archive.Write(files[name]) // a failure sticks, and shows at the close
	}
	err = errors.Join(archive.Close(), compressed.Close())
	return out.Bytes(), err
}
