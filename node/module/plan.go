package module

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carctl/carctl/node/conf"
)

// Plan is all the modules that a node is to run. A Go verticle that is listed by
// itself counts as a module with no version. The zero value is an empty plan.
type Plan struct {
	Modules []Module
	// Sources are the files and folders that it was read from, or would have been.
	Sources []string
}

// Add adds a deployment file, a module's folder or zip, or a manifest's folder.
// A module gets the settings; a deployment file has its own.
func (p *Plan) Add(path string, settings conf.Values) error {
	switch {
	case isManifest(filepath.Base(path)):
		return p.addModule(filepath.Dir(path), settings)
	case IsDeploymentFile(path):
		return p.addDeployment(path)
	}
	return p.addModule(path, settings)
}

// IsDeploymentFile goes by the name: a .toml or .json file that is no manifest.
func IsDeploymentFile(path string) bool { return conf.Is(path) && !isManifest(filepath.Base(path)) }

// AddVerticle adds one of the program's Go verticles.
func (p *Plan) AddVerticle(v Verticle) { p.Modules = append(p.Modules, alone(v, "")) }

func (p *Plan) addModule(path string, settings conf.Values) error {
	p.Sources = append(p.Sources, path)
	_ = walk(os.DirFS(path), func(name string, entry fs.DirEntry) error { // loadModule reports what is wrong
		if entry.IsDir() {
			p.Sources = append(p.Sources, filepath.Join(path, name))
		}
		return nil
	})
	m, err := loadModule(path)
	if err != nil {
		return err
	}
	m.Settings = settings
	p.Modules = append(p.Modules, m)
	total := 0
	for _, m := range p.Modules {
		total += m.size()
	}
	if total > maxBytes {
		return fmt.Errorf("with %s, the modules hold more than %d MiB; keep large data outside them", path, maxBytes>>20)
	}
	return nil
}

func (p *Plan) addDeployment(path string) error {
	p.Sources = append(p.Sources, path)
	values, err := conf.Read(path)
	if err != nil {
		return err
	}
	t := newTable("", values, &err, "modules", "verticles")
	if t.values["modules"] == nil && t.values["verticles"] == nil {
		t.fail("modules", `is missing; list them, such as ["greeter"], or write [] to run none`)
	}
	for _, v := range t.verticles() {
		if v.isScript() || v.Command != nil {
			t.fail("verticles", "lists the script %q, and is only for Go verticles; put the script in a module", v.Main)
		}
		p.Modules = append(p.Modules, alone(v, path))
	}
	for _, entry := range t.list("modules", "path", "config") {
		name, settings := filepath.FromSlash(slashed(entry.text("path", "greeter"))), entry.config()
		if err != nil {
			break
		}
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(path), name)
		}
		if err := p.addModule(name, settings); err != nil {
			return err
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Ordered returns the modules as listed, but each after those that it needs. It
// fails if a need is missing, has the wrong version, or leads back to itself.
func (p Plan) Ordered() (ordered []Module, _ error) {
	byName := map[string]Module{}
	for _, m := range p.Modules {
		if other, twice := byName[m.Name]; twice {
			return nil, fmt.Errorf("%s is listed twice, from %s and from %s; remove one", m.Name, other.Origin, m.Origin)
		}
		byName[m.Name] = m
	}
	placed := map[string]bool{}
	var place func(m Module, chain []string) error
	place = func(m Module, chain []string) error {
		if placed[m.Name] {
			return nil
		}
		if i := slices.Index(chain, m.Name); i >= 0 {
			return fmt.Errorf("modules need each other in a circle (%s needs %s); remove one of these needs", strings.Join(chain[i:], " needs "), m.Name)
		}
		chain = append(chain, m.Name)
		for _, name := range slices.Sorted(maps.Keys(m.Needs)) {
			needed, listed := byName[name]
			if !listed {
				return fmt.Errorf("%s needs the module %s, which is not listed; add its folder or zip to the deployment", m, name)
			}
			if least := m.Needs[name]; !satisfies(needed.Version, least) {
				return fmt.Errorf("%s needs %s %s, or a later version with the same first number, but %s is %s; change one of them", m, name, least, needed.Origin, needed)
			}
			if err := place(needed, chain); err != nil {
				return err
			}
		}
		placed[m.Name], ordered = true, append(ordered, m)
		return nil
	}
	for _, m := range p.Modules {
		if err := place(m, nil); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}
