package module

import (
	"fmt"
	"testing"
)

func manifest(name, version, needs string) string {
	return fmt.Sprintf("name = %q\nversion = %q\nverticles = ['go']\nneeds = %s", name, version, needs)
}

func TestModulesStartAfterThoseThatTheyNeed(t *testing.T) {
	p, err := planOf(t, files{
		"deploy.toml":           `Modules = ['web', {Path = 'lib\store', config = {maxRows = 5}}, 'log']`,
		"web/module.toml":       manifest("Web", "v2.0", `{Store = "1.9"}`),
		"lib/store/module.json": `{"name": "store", "version": "1.10.0", "needs": ["log"]}`,
		"log/MODULE.TOML":       manifest("log", "0.1.0", "{}"),
	})
	must(t, err)
	ordered, _ := p.Ordered()
	wantText(t, ordered, "[log 0.1.0 store 1.10.0 web 2.0]")
	wantText(t, ordered[1].Settings, "map[maxRows:5]")
}

func TestWrongNeedsAreExplained(t *testing.T) {
	for _, c := range [][3]string{
		{`{b = "1"}`, `{a = "*"}`, "in a circle (a needs b needs a)"},
		{`["a"]`, `{}`, "in a circle (a needs a)"},
		{`["c"]`, `{}`, "a 1.0.0 needs the module c, which is not listed"},
		{`{b = "1.3"}`, `{}`, "needs b 1.3, or a later version with the same first number"},
		{`{b = "0.9"}`, `{}`, "is b 1.2.0"},
		{`{b = 1.2}`, `{}`, "needs.b must be a least version in quotes"},
	} {
		_, err := planOf(t, files{"deploy.toml": `modules = ["a", "b"]`, "a/module.toml": manifest("a", "1.0.0", c[0]), "b/module.toml": manifest("b", "1.2.0", c[1])})
		wantError(t, err, c[2])
	}
}

func TestMistakesInEitherFileAreNamed(t *testing.T) {
	const listed, named = `modules = ["a"]`, "name = 'a'\nversion = '1'\n"
	for _, c := range [][3]string{
		{"", "", "deploy.toml: modules is missing"},
		{"module = ['a']", "", "module is not a known key; correct it to one of modules, verticles"},
		{"[modules]\npath = 'a'", "", "a [[modules]] table for each"},
		{"modules = ['a', 'a']", named + "verticles = ['go']", "a is listed twice"},
		{"modules = ['b']", "", "a module is a folder or a zip"},
		{"modules = ['.']", "", "has no module.toml"},
		{"verticles = ['x.js']", "", "put the script in a module"},
		{listed, "version = '1'", "module.toml: name is missing"},
		{listed, "name = '../a'\nversion = '1'", `name is "../a"`},
		{listed, "name = 'a'\nversion = 1.10", "version must be text in quotes"},
		{listed, "name = 'a'\nversion = 'latest'", `version is "latest"`},
		{listed, named, "verticles is missing"},
		{listed, named + "verticles = ['../deploy.js']", "which is not in the module"},
		{listed, named + "[[verticles]]\nmain = 'go'\ninstances = 0", "verticles[1].instances must be a whole number"},
	} {
		_, err := planOf(t, files{"deploy.toml": c[0], "a/module.toml": c[1], "deploy.js": ""})
		wantError(t, err, c[2])
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(manifest("a", "1.0.0", `{b = "^1.2"}`))
	f.Add(`{"name": "a", "version": "1", "verticles": [{"main": "x", "instances": 2, "config": {}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := fromFiles("m", map[string][]byte{"module.toml": []byte(text)})
		if err == nil && (!validName.MatchString(m.Name) || !satisfies(m.Version, m.Version)) {
			t.Errorf("took %v", m)
		}
	})
}

func BenchmarkOrdering(b *testing.B) {
	for _, n := range []int{10, maxEntries} {
		var chain Plan
		for i := range n {
			chain.Modules = append(chain.Modules, Module{Name: fmt.Sprint(i), Needs: map[string]string{fmt.Sprint(i + 1): "*"}})
		}
		chain.Modules[n-1].Needs = nil
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_, err := chain.Ordered()
				must(b, err)
			}
		})
	}
}
