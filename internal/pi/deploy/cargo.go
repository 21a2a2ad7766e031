package deploy

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carctl/carctl/autonomy"
	pilotscript "github.com/carctl/carctl/autonomy/script"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/node/script"
)

// Limits of a [Cargo], which is held in memory.
const (
	maxCargoBytes = 512 << 20
	maxCargoFiles = 20_000
)

// Cargo is a script pilot and maps for a car. The zero value is empty.
type Cargo struct {
	files map[string][]byte // by path in the car's CARCTL_HOME
	bytes int64
	pilot string
}

// Pack reads a pilot, if one is named, with the files of its own that it loads
// and the other files and folders that it needs, and some ROS maps.
func Pack(pilot string, with, maps []string) (Cargo, error) {
	c := Cargo{files: map[string][]byte{}}
	if pilot != "" {
		if err := c.addPilot(pilot, with); err != nil {
			return Cargo{}, err
		}
	}
	for _, yaml := range maps {
		if err := c.addMap(yaml); err != nil {
			return Cargo{}, err
		}
	}
	return c, nil
}

func (c *Cargo) add(name, source string) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a file; name what it leads to with --with", source)
	case c.bytes+info.Size() > maxCargoBytes || len(c.files) >= maxCargoFiles:
		return fmt.Errorf("with %s there is more than %d MiB or %d files to send; copy large data with scp", source, maxCargoBytes>>20, maxCargoFiles)
	}
	c.bytes += info.Size()
	c.files[name], err = os.ReadFile(source)
	return err
}

// addPilot keeps the files as they lie beside each other, in a folder of the pilot's name.
func (c *Cargo) addPilot(pilot string, with []string) error {
	name := pilotscript.Name(pilot)
	if !pilotscript.Is(pilot) {
		return fmt.Errorf("%s is no script: its name must end in .py or .js; the built-in pilots are on every car", pilot)
	} else if _, err := autonomy.Lookup(name); err == nil {
		return fmt.Errorf("%s: there is already a pilot called %s; rename the file", pilot, name)
	}
	named := script.Files(pilot)
	sources := append(named[:1:1], slices.DeleteFunc(named[1:], func(file string) bool {
		info, err := os.Stat(file)
		return err != nil || info.IsDir()
	})...)
	for _, more := range with {
		files, err := filesIn(more)
		if err != nil {
			return err
		}
		sources = append(sources, files...)
	}
	root := commonFolder(sources)
	for i, source := range sources {
		relative, err := filepath.Rel(root, source)
		if err != nil {
			return fmt.Errorf("%w; keep the pilot and its files on one drive", err)
		}
		file := path.Join("scripts", name, filepath.ToSlash(relative))
		if i == 0 {
			c.pilot = file
		}
		if err := c.add(file, source); err != nil {
			return err
		}
	}
	return nil
}

// filesIn lists a file, or those in a folder but for hidden ones and Python's caches.
func filesIn(top string) (files []string, err error) {
	if top, err = filepath.Abs(top); err != nil {
		return nil, err
	}
	if info, err := os.Stat(top); err != nil || !info.IsDir() {
		return []string{top}, err
	}
	err = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case len(files) > maxCargoFiles:
			return fs.SkipAll
		case strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__":
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, filepath.Join(top, name))
		}
		return nil
	})
	return files, err
}

func commonFolder(files []string) string {
	root := filepath.Dir(files[0])
	for _, file := range files {
		for root != filepath.Dir(root) && !strings.HasPrefix(file, root+string(filepath.Separator)) {
			root = filepath.Dir(root)
		}
	}
	return root
}

// addMap writes the map afresh, so that its YAML names an image beside it, and a broken one is found here.
func (c *Cargo) addMap(yaml string) error {
	m, err := grid.Load(yaml)
	if err != nil {
		return err
	}
	name := strings.TrimSuffix(filepath.Base(yaml), filepath.Ext(yaml))
	if c.files["maps/"+name+".yaml"] != nil {
		return fmt.Errorf("two maps are called %s; rename one", name)
	}
	draft, err := os.MkdirTemp("", "carctl-map-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := m.Save(filepath.Join(draft, name+".yaml"), grid.PNG); err != nil {
		return err
	}
	for _, file := range []string{name + ".yaml", name + ".png"} {
		if err := c.add("maps/"+file, filepath.Join(draft, file)); err != nil {
			return err
		}
	}
	centre := grid.CentreLineBeside(yaml)
	if centre == "" {
		return nil
	}
	if _, err := grid.LoadPath(centre); err != nil {
		return err
	}
	return c.add("maps/"+name+"_centerline.csv", centre)
}

// addTo puts the cargo where update.sh looks for it.
func (c Cargo) addTo(bundle map[string][]byte) {
	for name, data := range c.files {
		bundle["cargo/"+name] = data
	}
	if c.pilot != "" {
		bundle["pilot"] = []byte(c.pilot)
	}
}
