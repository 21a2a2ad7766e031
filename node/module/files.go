package module

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

const maxPathLength = 1024

var (
	errTooLarge = fmt.Errorf("it holds more than %d MiB; keep large data outside the module", maxBytes>>20)
	errTooMany  = fmt.Errorf("it holds more than %d files; remove those that it does not need", maxFiles)
)

// loadModule reads a module from a folder or a zip.
func loadModule(name string) (Module, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Module{}, fmt.Errorf("%w; a module is a folder or a zip with a module.toml in it", err)
	}
	c := &collection{files: map[string][]byte{}}
	if info.IsDir() {
		err = c.addFolder(name)
	} else {
		err = c.addZipFile(name, info.Size())
	}
	if err != nil {
		return Module{}, fmt.Errorf("%s: %w", name, err)
	}
	return fromFiles(filepath.ToSlash(name), c.files)
}

// collection is a module's files, as they are read.
type collection struct {
	files map[string][]byte
	bytes int64
}

// litter is what systems, editors and interpreters leave in a folder.
func litter(name string) bool {
	return name != "." && name != ".." && strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}, strings.ToLower(name))
}

func (c *collection) add(name string, size int64, open func() (io.ReadCloser, error)) error {
	if _, twice := c.files[name]; twice {
		return fmt.Errorf("it holds %s twice; make it again", name)
	}
	if size < 0 || size > maxBytes-c.bytes {
		return errTooLarge
	}
	file, err := open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, size+1)) // one more, so that a zip checks its sum
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.files[name], c.bytes = data, c.bytes+int64(len(data))
	return nil
}

func (c *collection) addFolder(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if top, _ := fs.ReadDir(root.FS(), "."); !slices.ContainsFunc(top, func(e fs.DirEntry) bool { return isManifest(e.Name()) }) {
		return nil // no module, and perhaps a very large folder
	}
	return walk(root.FS(), func(name string, entry fs.DirEntry) error {
		if entry.IsDir() {
			return nil
		}
		info, err := root.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is neither a file nor a link to one inside the module; copy what it stands for, or remove it", name)
		}
		return c.add(name, info.Size(), func() (io.ReadCloser, error) { return root.Open(name) })
	})
}

// walk visits all but the litter in a module's folder.
func walk(folder fs.FS, visit func(string, fs.DirEntry) error) error {
	visited := 0
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch visited++; {
		case err != nil:
			return err
		case visited > maxFiles:
			return errTooMany
		case !litter(entry.Name()) || name == ".":
			return visit(name, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func (c *collection) addZipFile(name string, size int64) error {
	if size > maxBytes {
		return errTooLarge
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return c.addZip(file, size)
}

func (c *collection) addZip(r io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are checked below
		return fmt.Errorf("%w; a module is a folder or a zip", err)
	}
	if len(archive.File) > 2*maxFiles { // macOS adds one for each
		return errTooMany
	}
	for _, entry := range archive.File {
		name := entryName(entry)
		switch {
		case strings.HasSuffix(slashed(entry.Name), "/") || entry.Mode().IsDir():
			continue
		case !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, ":\x00") || len(name) > maxPathLength:
			return fmt.Errorf("%.200q is not a path inside the module; make the zip from the module's folder", entry.Name)
		case slices.ContainsFunc(strings.Split(name, "/"), litter):
			continue
		case !entry.Mode().IsRegular():
			return fmt.Errorf("%s is a link or a device, and a zip may hold only files; put the file itself in", name)
		case entry.Flags&encrypted != 0 || entry.Method != zip.Store && entry.Method != zip.Deflate:
			return fmt.Errorf("%s is encrypted or unusually compressed; make the zip with no password, and with Deflate", name)
		case len(c.files) == maxFiles:
			return errTooMany
		}
		if err := c.add(name, int64(entry.UncompressedSize64), entry.Open); err != nil {
			return err
		}
	}
	c.dropTopFolder()
	return nil
}

// encrypted is bit 0 of a zip entry's flags.
const encrypted = 1

// entryName undoes Windows' backslashes and code page, and macOS's split accents.
func entryName(entry *zip.File) string {
	name := entry.Name
	if !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte has a letter
	}
	return path.Clean(norm.NFC.String(slashed(name)))
}

// dropTopFolder takes off the folders that hold everything, as in a zip made of a folder.
func (c *collection) dropTopFolder() {
	top, first := "", true
	for name := range c.files {
		if first {
			top, first = name[:strings.LastIndexByte(name, '/')+1], false
		}
		for !strings.HasPrefix(name, top) {
			top = top[:strings.LastIndexByte(top[:len(top)-1], '/')+1]
		}
	}
	inner := make(map[string][]byte, len(c.files))
	for name, data := range c.files {
		inner[name[len(top):]] = data
	}
	c.files = inner
}

// unpack writes the module's files into an empty folder, and nowhere else. Any of them may be a program.
func (m Module) unpack(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, data := range m.Files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, data, 0o700)); err != nil {
			return err
		}
	}
	return nil
}
