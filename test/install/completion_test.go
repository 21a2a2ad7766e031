//go:build system

package install

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// completions are what is typed before Tab, and the words that the shell then has.
var completions = [][2]string{
	{"repl", "replay"},
	{"export c", "export|csv"},
	{"hal", "hal"}, // halt is hidden
	{"race --pi", "race|--pilot"},
	{"race --pilot ra", "race|--pilot|raceline"},
	{"race --pilot mi", "race|--pilot|mine.py"},
	{"sim --track har", "sim|--track|harbour"},
	{"sim --track=rib", "sim|--track=ribbon"},
	{"sim --track=maps/g", "sim|--track=maps/garage.yaml"},
	{"sim --listen 127.0.0.1:80 --car f1", "sim|--listen|127.0.0.1:80|--car|f1tenth"},
	{"plan mea", "plan|meadow"},
	{"flash --kit don", "flash|--kit|donkeycar"},
	{"replay --listen :80 fi", "replay|--listen|:80|first lap.mcap"},
	{`replay first\ l`, "replay|first lap.mcap"},
	{"replay odd", "replay|odd;$(echo run).mcap"},
	{"replay ~/fi", "replay|HOME/first lap.mcap"},
	{"import tub m", "import|tub|maps"},
	{"drive --config mine.t", "drive|--config|mine.txt"},
}

func TestTabCompletes(t *testing.T) {
	bin := t.TempDir()
	if built := os.Getenv("CARCTL_BIN"); built != "" {
		must(t, os.Symlink(built, filepath.Join(bin, "carctl")))
	} else {
		shell{T: t, folder: checkout}.run("go", "build", "-o", bin, "./cmd/carctl")
	}
	for name, start := range map[string]struct{ command, load string }{
		"bash": {"bash --norc --noprofile", "source <(carctl completion bash)"},
		"zsh":  {"zsh -f", "bindkey -e; autoload compinit; compinit -uD; source <(carctl completion zsh)"},
		"fish": {"fish --no-config", "set fish_autosuggestion_enabled 0; carctl completion fish | source"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				t.Skip(name, "is not installed")
			}
			home := t.TempDir()
			s := shell{t, home, []string{"HOME=" + home, "PATH=" + bin + ":" + os.Getenv("PATH"), "TERM=dumb", "INPUTRC=/dev/null"}}
			for _, file := range []string{"first lap.mcap", "first lap.txt", "odd;$(echo run).mcap", "mine.py", "mine.txt", "maps/garage.yaml", "maps/garage.pgm"} {
				s.write(file, "")
			}
			s.write("show", `IFS='|'; shift; printf '\nwords: %s\n' "$*"`)
			enter := s.terminal(start.command)
			enter(start.load + "; sh show ready")
			for _, c := range completions {
				const tab, toStart = "\t", "\x01"
				if got, want := enter("carctl "+c[0]+tab+toStart+"sh show "), strings.Replace(c[1], "HOME", home, 1); strings.TrimSuffix(got, "/") != want {
					t.Errorf("%q became %q, want %q", c[0], got, want)
				}
			}
		})
	}
}

// terminal starts a shell on a pseudo-terminal. enter types a line, and returns the words that it shows.
func (s shell) terminal(command string) (enter func(keys string) string) {
	cmd := s.command("script", "--quiet", "--command", command, "/dev/null")
	keyboard, err := cmd.StdinPipe()
	must(s.T, err)
	screen, err := cmd.StdoutPipe()
	must(s.T, err)
	must(s.T, cmd.Start())
	s.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	patience, cancel := context.WithTimeout(s.Context(), time.Minute)
	s.Cleanup(cancel)
	context.AfterFunc(patience, func() { _ = screen.Close() })
	lines := bufio.NewScanner(screen)
	return func(keys string) string {
		_, err := fmt.Fprintln(keyboard, keys)
		must(s.T, err)
		var seen []string
		for lines.Scan() {
			if words, ok := strings.CutPrefix(lines.Text(), "words: "); ok {
				return words
			}
			seen = append(seen, lines.Text())
		}
		s.Fatalf("%q got no answer, but %q", keys, seen)
		return ""
	}
}
