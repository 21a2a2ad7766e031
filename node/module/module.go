// Package module runs modules: folders or zips of scripts, each with a manifest
// that gives its name, version and verticles, and the modules that it needs.
//
// A [Plan] is what a deployment file lists. A [Host] puts one plan after another
// into effect, and a [Service] takes plans from other machines.
package module

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/carctl/carctl/node/conf"
)

// Limits, past which a module or a plan is refused.
const (
	maxBytes     = 128 << 20 // of a plan's files together, unpacked
	maxFiles     = 20_000    // of a module, with its folders
	maxEntries   = 1000      // in a list of modules or verticles
	MaxInstances = 1024
)

// Module is a manifest with its files.
type Module struct {
	Name, Version string
	// Needs gives the least version of each module that must start first, or "*".
	Needs     map[string]string
	Verticles []Verticle
	// Config is for all its verticles, whose own is laid over it.
	Config conf.Values
	// Settings are the deployment file's config, which is laid over both.
	Settings conf.Values
	// Files are by relative path, with slashes.
	Files map[string][]byte
	// Origin is where it was read from, for errors.
	Origin string
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// isManifest reports whether a file has a manifest's name: module.toml or module.json.
func isManifest(name string) bool {
	return strings.EqualFold(name, "module.toml") || strings.EqualFold(name, "module.json")
}

func fromFiles(origin string, files map[string][]byte) (Module, error) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !isManifest(name) })
	if len(names) == 0 {
		return Module{}, fmt.Errorf("%s is no module: it has no module.toml or module.json at its top", origin)
	} else if len(names) > 1 {
		return Module{}, fmt.Errorf("%s has both %s and %s; remove one", origin, names[0], names[1])
	}
	where := path.Join(origin, names[0])
	values, err := conf.Parse(where, bytes.NewReader(files[names[0]]))
	if err != nil {
		return Module{}, err
	}
	t := newTable("", values, &err, "name", "version", "verticles", "needs", "config")
	m := Module{
		Name: strings.ToLower(t.text("name", "greeter")), Version: bare(t.text("version", "1.0.0")),
		Needs: t.needs(), Verticles: t.verticles(), Config: t.config(), Files: files, Origin: origin,
	}
	switch {
	case !validName.MatchString(m.Name):
		t.fail("name", "is %q; use up to 64 letters, digits, dots, - and _", m.Name)
	case !semver.IsValid("v" + m.Version):
		t.fail("version", `is %q; write it like "1.2.0"`, m.Version)
	case len(m.Verticles) == 0 && len(m.Needs) == 0:
		t.fail("verticles", `is missing; list them, such as ["main.js"]`)
	}
	for _, v := range m.Verticles {
		if _, found := files[path.Clean(v.Main)]; v.isScript() && !found {
			t.fail("verticles", "lists %q, which is not in the module; check its path and letter case", v.Main)
		}
	}
	if err != nil {
		return Module{}, fmt.Errorf("%s: %w", where, err)
	}
	return m, nil
}

func bare(version string) string { return strings.TrimLeft(version, "^vV") }

func (t table) needs() map[string]string {
	const wanted = `a table of modules with their least versions, such as store = "1.2", or a list of names`
	needs := map[string]string{}
	if names, isList := t.values["needs"].([]any); isList {
		for _, item := range names {
			name, isText := item.(string)
			if needs[strings.ToLower(name)] = "*"; !isText {
				t.fail("needs", "must be %s", wanted)
			}
		}
		return needs
	}
	written := field[map[string]any](t, "needs", wanted)
	for _, name := range slices.Sorted(maps.Keys(written)) {
		version, _ := written[name].(string)
		version = bare(strings.TrimSpace(version))
		if _, twice := needs[strings.ToLower(name)]; twice {
			t.fail("needs."+name, "is given twice; remove one")
		} else if version != "*" && !semver.IsValid("v"+version) {
			t.fail("needs."+name, `must be a least version in quotes, such as "1.2", or "*" for any (a name with a dot needs quotes too)`)
		}
		needs[strings.ToLower(name)] = version
	}
	return needs
}

// satisfies reports whether a version is the least one, or a later one with the same major number.
func satisfies(version, least string) bool {
	have, want := "v"+version, "v"+least
	return least == "*" || semver.Major(have) == semver.Major(want) && semver.Compare(have, want) >= 0
}

func (m Module) String() string { return strings.TrimSpace(m.Name + " " + m.Version) }

func (m Module) size() (bytes int) {
	for _, data := range m.Files {
		bytes += len(data)
	}
	return bytes
}

// alone makes a module of a Go verticle that a deployment file lists.
func alone(v Verticle, origin string) Module {
	return Module{Name: strings.ToLower(v.Main), Verticles: []Verticle{v}, Origin: cmp.Or(origin, v.Main)}
}
