package car

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2/maybe"

	"github.com/carctl/carctl/internal/tomlfile"
)

// previousSuffix ends the name of the copy that is kept of a replaced car.toml.
const previousSuffix = ".previous"

// editing keeps one edit from undoing another.
var editing sync.Mutex

// change makes the new text of a car.toml from the old, or from the reason that there is none.
type change func(text []byte, unreadable error) ([]byte, error)

func setting(values map[string]any) change {
	return func(text []byte, unreadable error) ([]byte, error) {
		if unreadable != nil {
			return nil, unreadable
		}
		return tomlfile.SetAll(text, values)
	}
}

// apply returns only text that is valid.
func (change change) apply(name string, text []byte, unreadable error) ([]byte, Config, error) {
	text, err := change(text, unreadable)
	if bad, ok := err.(*tomlfile.Error); ok { //nolint:errorlint // one that is wrapped has its file's name already
		err = fmt.Errorf("%s:%w", name, bad)
	}
	if err != nil {
		return nil, Config{}, err
	}
	c, err := Parse(name, text)
	return text, c, err
}

// edit sets keys, such as "steering.trim_us", in a car.toml, and leaves the rest
// as the owner wrote it. A nil value removes a key. The file is replaced
// atomically, and only by a valid one. A running car does not notice: see [Options.Save].
func edit(path string, values map[string]any) (Config, error) {
	return rewrite(path, setting(values), false)
}

// Replace writes a whole car.toml, if it is valid, and keeps the previous one.
func Replace(path string, text []byte) error {
	_, err := rewrite(path, func([]byte, error) ([]byte, error) { return text, nil }, true)
	return err
}

func rewrite(path string, change change, keepPrevious bool) (Config, error) {
	editing.Lock()
	defer editing.Unlock()
	text, err := ReadText(path)
	text, c, err := change.apply(path, text, err)
	if err != nil {
		return Config{}, err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil && keepPrevious {
		err = keepCopy(path)
	}
	if err == nil {
		err = maybe.WriteFile(path, text, 0o644) // an existing file keeps its permissions
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s cannot be saved (%w); check that its folder can be written, and that the disk is not full", path, err)
	}
	return c, nil
}

func keepCopy(path string) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return maybe.WriteFile(path+previousSuffix, old, 0o644)
}
