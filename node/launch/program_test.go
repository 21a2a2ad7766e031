//go:build unix

package launch_test

import (
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/carctl/carctl/node/launch"
)

const perlExample = "../../examples/hello/perl/hello.pl"

func needPerl(t *testing.T) {
	if err := exec.Command("perl", "-MJSON::PP", "-e", "1").Run(); err != nil {
		t.Skip("this needs Perl with JSON::PP:", err)
	}
}

func TestAnExecutableIsAVerticle(t *testing.T) {
	needPerl(t)
	t.Parallel()
	s := start(t, launch.App{}, launch.Flags{Files: []string{perlExample}, Instances: 2, Conf: newFolder(t).save("conf.toml", "greeting = 'Hé'")})
	s.answers("hello.greet", "Hé, you!")
}

// This one runs alone: a fork while hello.pl is being unpacked would hold it open, and so keep it from running.
func TestAModuleRunsACommandInItsFolder(t *testing.T) {
	needPerl(t)
	text, err := os.ReadFile(perlExample)
	must(t, err)
	for _, command := range []string{"['perl', 'hello.pl']", "['./hello.pl']"} {
		f := newFolder(t)
		f.save("hello.pl", string(text))
		f.save("module.toml", "name = 'm'\nversion = '1'\n[[verticles]]\ncommand = "+command)
		start(t, launch.App{}, launch.Flags{Files: []string{f.path}}).answers("hello.greet", "Hello, you!")
	}
}

func TestACommandThatCannotRunIsNamed(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"command = 'ruby main.rb'":             "must be a list of the program and its arguments",
		"command = []":                         "must be a list of the program and its arguments",
		"command = ['sleep', 1]":               "must be a list of the program and its arguments",
		"command = ['ruby']\nmain = 'main.rb'": "takes the place of main",
		"main = 'main.rb'":                     "for another language, give its command",
		"command = ['./absent']":               "cannot run ./absent",
		"command = ['echo', 'no frame']":       "standard output is for frames",
	} {
		manifest := newFolder(t).save("module.toml", "name = 'm'\nversion = '1'\n[[verticles]]\n"+keys)
		_, err := quiet(launch.App{}, io.Discard).Start(launch.Flags{Files: []string{manifest}})
		wantError(t, err, want)
	}
}
