package card

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/system"
)

// maxTextBytes is the most that one of the card's settings files may hold.
const maxTextBytes = 1 << 20

// partition collects changes in memory, so that a refusal leaves the card untouched.
type partition struct {
	folder  string
	changes map[string][]byte
	err     error // of the first read that failed
}

var releaseDate = regexp.MustCompile(`^Raspberry Pi reference (\d{4}-\d\d-\d\d)`)

// firstBookworm is the first release with NetworkManager and /boot/firmware.
const firstBookworm = "2023-10-10"

func open(folder string) (*partition, error) {
	p := &partition{folder: folder, changes: map[string][]byte{}}
	if _, err := os.Stat(folder); err != nil {
		return nil, fmt.Errorf("%w; after Raspberry Pi Imager has finished, take the card out and put it back in", err)
	}
	if !p.has(configFile) || !p.has(cmdlineFile) {
		return nil, fmt.Errorf("%s is no Raspberry Pi boot partition, since it lacks %s or %s; give the card's drive, which is called bootfs", folder, configFile, cmdlineFile)
	}
	if date := releaseDate.FindStringSubmatch(p.text("issue.txt")); p.has("vmlinuz") || date != nil && date[1] < firstBookworm {
		return nil, fmt.Errorf("%s does not hold Raspberry Pi OS Bookworm or newer; write Raspberry Pi OS Lite with Raspberry Pi Imager", folder)
	}
	return p, nil
}

// target goes by the 32-bit kernels, since a 32-bit system has the 64-bit one too.
func (p *partition) target() binary.Target {
	if slices.ContainsFunc([]string{"kernel.img", "kernel7.img", "kernel7l.img"}, p.has) {
		return binary.ARMv6
	}
	return binary.ARM64
}

func (p *partition) path(name string) string {
	return filepath.Join(p.folder, filepath.FromSlash(name))
}

func (p *partition) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

// text returns a file as the Pi needs it, whichever editor saved it. A missing one is empty.
func (p *partition) text(name string) string {
	text, err := readText(p.path(name))
	if p.err == nil && !errors.Is(err, fs.ErrNotExist) {
		p.err = err
	}
	return text
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	switch {
	case len(text) > maxTextBytes:
		return "", fmt.Errorf("%s is over %d MiB, which is too much for such a file", path, maxTextBytes>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return "", fmt.Errorf("%s is no plain text; save it as UTF-8", path)
	}
	return lineEnds.Replace(string(text)), err
}

func (p *partition) set(name string, data []byte) {
	if old, err := os.ReadFile(p.path(name)); err != nil || !bytes.Equal(old, data) {
		p.changes[name] = data
	}
}

// commit writes every file under another name before it renames any, so that
// a full or locked card stays as it was. It returns the names that changed.
func (p *partition) commit() ([]string, error) {
	const suffix = ".carctl-new"
	names := slices.Sorted(maps.Keys(p.changes))
	defer func() {
		for _, name := range names {
			_ = os.Remove(p.path(name) + suffix) // gone already, if all went well
		}
	}()
	for _, name := range names {
		if err := writeThrough(p.path(name)+suffix, p.changes[name], modeOf(name)); err != nil {
			return nil, fmt.Errorf("%w; check that the card has room, and that its lock switch is off", err)
		}
	}
	for _, name := range names {
		if err := os.Rename(p.path(name)+suffix, p.path(name)); err != nil {
			return nil, fmt.Errorf("%w; run flash again", err)
		}
	}
	return names, nil
}

// modeOf matters only for a boot folder that is not on FAT.
func modeOf(name string) fs.FileMode {
	switch {
	case strings.HasPrefix(name, onceFolder):
		return 0o600
	case strings.HasSuffix(name, ".sh"):
		return 0o755
	}
	return fs.FileMode(system.Mode(name))
}

// writeThrough never changes a mode afterwards, which FAT would refuse.
func writeThrough(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// endLine makes text ready for another line.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
