package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/internal/grid"
)

const (
	maxNameLength = 50 // characters
	maxMaps       = 1000
)

// shelf is the folder of saved maps.
type shelf string

// checkName refuses what is not a plain file name on every system.
func checkName(name string) error {
	const forbidden = `/\:*?"<>|`
	unfit := func(r rune) bool {
		return strings.ContainsRune(forbidden, r) || !unicode.IsPrint(r) || r == utf8.RuneError
	}
	switch {
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Errorf("a map's name may have at most %d characters; shorten it", maxNameLength)
	case strings.HasPrefix(name, ".") || strings.ContainsFunc(name, unfit) || !filepath.IsLocal(name):
		return fmt.Errorf("a map's name is also its file's, so it cannot start with a dot or hold any of %s; choose another", forbidden)
	}
	return nil
}

// files returns the YAML file of each map, by the map's name.
func (s shelf) files() (map[string]string, error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder of maps: %w; set CARCTL_HOME to a folder that you can write", err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		file, extension := entry.Name(), filepath.Ext(entry.Name())
		if !entry.IsDir() && file[0] != '.' && (strings.EqualFold(extension, ".yaml") || strings.EqualFold(extension, ".yml")) {
			files[strings.TrimSuffix(file, extension)] = filepath.Join(string(s), file)
		}
	}
	return files, nil
}

func (s shelf) names() ([]string, error) {
	files, err := s.files()
	if len(files) > maxMaps {
		return nil, fmt.Errorf("there are more than %d maps in %s; move some away", maxMaps, s)
	}
	names := make([]string, 0, len(files))
	for name := range files {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
	})
	return names, err
}

// load takes only a name that is in the folder, so none can lead out of it.
func (s shelf) load(name string) (course autonomy.Course, err error) {
	files, err := s.files()
	if err != nil {
		return course, err
	}
	path, ok := files[name]
	if !ok {
		return course, fmt.Errorf("there is no map called %.60q in %s; choose one from the list", name, s)
	}
	if course.Map, err = grid.Load(path); err != nil {
		return course, err
	}
	if centre := grid.CentreLineBeside(path); centre != "" {
		course.Centre, err = grid.LoadPath(centre)
	}
	return course, err
}

// freeName numbers a name until no file has it, in any letter case.
func (s shelf) freeName(wanted string) (string, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return "", fmt.Errorf("the folder of maps: %w; set CARCTL_HOME to a folder that you can write", err)
	}
	entries, err := os.ReadDir(string(s))
	if err != nil {
		return "", err
	}
	taken := map[string]bool{}
	for _, entry := range entries {
		taken[strings.ToLower(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())))] = true
	}
	for number := 1; number <= maxMaps; number++ {
		name := wanted
		if number > 1 || name == "" {
			name = fmt.Sprintf("%s %d", cmp.Or(wanted, "map"), number)
		}
		if !taken[strings.ToLower(name)] && grid.CentreLineBeside(filepath.Join(string(s), name+".yaml")) == "" {
			return name, nil
		}
	}
	return "", fmt.Errorf("there are too many maps of that name in %s; choose another", s)
}

// save writes a map, with its centre line if it has one, and returns the name that it got.
// A power cut leaves the whole map or none, and no file is ever replaced.
func (s shelf) save(wanted string, course autonomy.Course) (name string, err error) {
	if name, err = s.freeName(wanted); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(string(s), ".saving-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	files := []string{name + ".png"}
	if course.Centre != nil {
		files = append(files, name+"_centerline.csv")
		text := []byte("# x_m, y_m\n")
		for _, p := range course.Centre.Points() {
			text = fmt.Appendf(text, "%.3f, %.3f\n", p.X, p.Y)
		}
		err = os.WriteFile(filepath.Join(draft, files[1]), text, 0o644)
	}
	if err = errors.Join(err, course.Map.Save(filepath.Join(draft, name+".yaml"), grid.PNG)); err != nil {
		return "", err
	}
	// The YAML goes last, since it is what lists the map.
	for _, file := range append(files, name+".yaml") {
		if err := publish(filepath.Join(draft, file), filepath.Join(string(s), file)); err != nil {
			return "", err
		}
	}
	return name, nil
}

// publish flushes a file and gives it its real name. Unlike a rename, a link fails if that is taken.
func publish(draft, path string) error {
	file, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Link(draft, path)
}
