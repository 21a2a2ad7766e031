package main

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/carctl/carctl/autonomy"
	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/sim"
)

//go:embed completions
var completions embed.FS

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `To load it, add a line to your shell's start-up file:

    source <(carctl completion bash)  # ~/.bashrc
    source <(carctl completion zsh)   # ~/.zshrc, after compinit
    carctl completion fish | source   # ~/.config/fish/config.fish`
}

func (c completionCommand) Run() error {
	script, err := completions.ReadFile("completions/carctl." + c.Shell)
	if err == nil {
		_, err = os.Stdout.Write(script)
	}
	return err
}

// completeVerb is what those scripts call, with the words up to the cursor. They are no command line yet, so kong is not given them.
const completeVerb = "complete"

// anyFile starts an offer that is a pattern. The shell lists files itself, since it knows how to quote them.
const anyFile = "*"

// offersFor goes by what the help calls a value, so that a new flag needs no entry.
func offersFor(v *kong.Value) []string {
	kind := strings.ToUpper(cmp.Or(v.Tag.PlaceHolder, v.Name))
	switch kind {
	case "TRACK":
		return append(sim.TrackNames(), "*.yaml", "*.yml")
	case "CAR":
		return []string{"hobby", "f1tenth", "*.toml"}
	case "KIT":
		return kit.Names()
	case "FAULT":
		return []string{"link-loss", "delay", "dropout", "slippery", "flat-battery", "under-voltage"}
	case "PILOT":
		offers := []string{"*.py", "*.js"}
		for _, pilot := range autonomy.Registered() {
			offers = append(offers, pilot.Name)
		}
		return offers
	case "SCRIPT", "CAR-OR-PILOT":
		return []string{"*.py", "*.js"}
	case "YAML":
		return []string{"*.yaml", "*.yml"}
	case "FOLDER", "BOOT-FOLDER":
		return []string{"*/"}
	case "FILE", "PATH", "PROGRAM":
		return []string{anyFile}
	}
	if extension := path.Ext(kind); extension != "" {
		return []string{anyFile + strings.ToLower(extension)}
	}
	return nil
}

// offers returns what may take the place of the last word, or of its part after `--flag=`. It leaves the parser unfit for parsing.
func offers(parser *kong.Kong, words []string) ([]string, error) {
	_ = kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if v, ok := node.(*kong.Value); ok && v.Enum == "" {
			v.Enum = strings.Join(offersFor(v), ",")
		}
		return next(nil)
	})
	command, err := kongplete.Command(parser)
	if err != nil || len(words) == 0 {
		return nil, err
	}
	before, last := slices.Clone(words[:len(words)-1]), words[len(words)-1]
	if flag, value, ok := strings.Cut(last, "="); ok && strings.HasPrefix(flag, "--") {
		before, last = append(before, flag), value
	}
	typed := complete.Args{All: append(before, last), Completed: before, Last: last}
	if len(before) > 0 {
		typed.LastCompleted = before[len(before)-1]
	}
	found := slices.DeleteFunc(command.Predict(typed), func(offer string) bool {
		return !strings.HasPrefix(offer, last) && (!strings.HasPrefix(offer, anyFile) || strings.HasPrefix(last, "-"))
	})
	slices.Sort(found)
	return slices.Compact(found), nil
}

func printOffers(parser *kong.Kong, words []string) error {
	found, err := offers(parser, words)
	for _, offer := range found {
		fmt.Println(offer)
	}
	return err
}
