package car

import (
	"cmp"
	"os"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// store is where a car's settings are kept: its file, or else memory.
type store struct {
	path string
	kept Config // without a path
}

// load is [LoadOrExplain].
func (s *store) load(name string) (Config, error) {
	if s.path == "" {
		return s.kept, nil
	}
	return LoadOrExplain(s.path, name)
}

// preview returns what a change would lead to.
func (s *store) preview(change change) (Config, error) {
	var text []byte
	var err error
	if s.path == "" {
		text, err = toml.Marshal(s.kept)
	} else {
		text, err = ReadText(s.path)
	}
	_, config, err := change.apply(cmp.Or(s.path, fileName), text, err)
	return config, err
}

func (s *store) commit(change change, keepPrevious bool) error {
	if s.path != "" {
		_, err := rewrite(s.path, change, keepPrevious)
		return err
	}
	config, err := s.preview(change)
	if err == nil {
		s.kept = config
	}
	return err
}

// version differs once the file has been written.
type version struct {
	modified time.Time
	size     int64
}

func (s *store) version() version {
	info, err := os.Stat(s.path)
	if err != nil {
		return version{}
	}
	return version{info.ModTime(), info.Size()}
}
