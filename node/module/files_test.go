package module

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const smallManifest = "name = 'a'\nversion = '1'\nverticles = ['lib/é.js']"

func zipOf(t testing.TB, all files, more func(*zip.Writer)) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range all {
		entry, err := w.Create(name)
		must(t, err)
		_, _ = entry.Write([]byte(text))
	}
	if more != nil {
		more(w)
	}
	must(t, w.Close())
	return archive.Bytes()
}

func loadZip(t *testing.T, archive []byte) (Module, error) {
	return loadModule(filepath.Join(writeAll(t, files{"a.zip": string(archive)}), "a.zip"))
}

func TestZipsFromEachSystemEqualTheFolder(t *testing.T) {
	folder, err := loadModule(writeAll(t, files{"module.toml": smallManifest, "lib/é.js": "1", ".git/HEAD": "", "lib/__pycache__/a.pyc": "", "module.toml~": ""}))
	must(t, err)
	for system, all := range map[string]files{
		"plain": {"./": "", "./module.toml": smallManifest, "lib/é.js": "1"},
		"macOS": {
			"my a/": "", "my a/module.toml": smallManifest, "my a/lib/e\u0301.js": "1", "my a/.DS_Store": "x",
			"__MACOSX/my a/._module.toml": "x", "__MACOSX/._my a": "x",
		},
		"Windows": {`a\`: "", `a\lib\`: "", `a\module.toml`: smallManifest, "a\\lib\\\x82.js": "1", `a\Thumbs.db`: "x"},
	} {
		if m, err := loadZip(t, zipOf(t, all, nil)); err != nil || m.digest() != folder.digest() {
			t.Errorf("%s: got %v, %v", system, slices.Sorted(maps.Keys(m.Files)), err)
		}
	}
}

func TestAZipCannotLeaveItsFolder(t *testing.T) {
	for _, name := range []string{"../x", `..\x`, "a/../../x", "/x", `C:\x`, `\\host\x`, "a:stream"} {
		_, err := loadZip(t, zipOf(t, files{"module.toml": smallManifest, name: ""}, nil))
		wantError(t, err, "is not a path inside the module")
	}
	_, err := loadZip(t, zipOf(t, files{"module.toml": smallManifest, "lib/é.js": ""}, func(w *zip.Writer) {
		link := &zip.FileHeader{Name: "lib"}
		link.SetMode(fs.ModeSymlink | 0o777)
		entry, _ := w.CreateHeader(link)
		_, _ = entry.Write([]byte(".."))
	}))
	wantError(t, err, "lib is a link")

	// A plan that came over the network has passed no such check here.
	outer := writeAll(t, files{"inner/kept": ""})
	wantError(t, Module{Files: map[string][]byte{"../x": nil}}.unpack(filepath.Join(outer, "inner")), "escapes")
}

func TestAZipCannotExpandWithoutBound(t *testing.T) {
	claiming := func(size uint64) []byte {
		return zipOf(t, nil, func(w *zip.Writer) {
			entry, _ := w.CreateRaw(&zip.FileHeader{Name: "big", CompressedSize64: 1000, UncompressedSize64: size})
			_, _ = entry.Write(make([]byte, 1000))
		})
	}
	for size, want := range map[uint64]string{maxBytes + 1: "more than 128 MiB", 1 << 63: "more than 128 MiB", 10: "not a valid zip"} {
		_, err := loadZip(t, claiming(size))
		wantError(t, err, want)
	}
	c := &collection{files: map[string][]byte{}, bytes: maxBytes - 5}
	two := zipOf(t, files{"a": "123", "b": "456"}, nil)
	wantError(t, c.addZip(bytes.NewReader(two), int64(len(two))), "more than 128 MiB")
}

func TestAFolderMayLinkOnlyWithinItself(t *testing.T) {
	outer := writeAll(t, files{"a/module.toml": smallManifest, "a/lib/x.js": "1", "private": ""})
	if err := os.Symlink("x.js", filepath.Join(outer, "a/lib/é.js")); err != nil {
		t.Skip("links cannot be made here:", err)
	}
	_, err := loadModule(filepath.Join(outer, "a"))
	must(t, err)
	must(t, os.Symlink("../private", filepath.Join(outer, "a/out")))
	_, err = loadModule(filepath.Join(outer, "a"))
	wantError(t, err, "out is neither a file nor a link to one inside the module")
}

func FuzzZip(f *testing.F) {
	f.Add(zipOf(f, files{"a/module.toml": smallManifest, `a\lib\x.js`: "1"}, nil))
	f.Fuzz(func(t *testing.T, archive []byte) {
		c := &collection{files: map[string][]byte{}}
		if c.addZip(bytes.NewReader(archive), int64(len(archive))) != nil {
			return
		}
		for name := range c.files {
			if !fs.ValidPath(name) {
				t.Errorf("took %q", name)
			}
		}
	})
}
