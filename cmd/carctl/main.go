// Carctl drives an RC car from a browser, through a Raspberry Pi or a simulator.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Sim   simCommand   `cmd:"" group:"driving" help:"Run a simulated car, with its page."`
	Drive driveCommand `cmd:"" group:"driving" help:"Run the real car, with its page."`

	piCommands      `group:"setup"`
	Doctor          doctorCommand `cmd:"" group:"setup" help:"Check this car and its Pi, and say how to cure each fault."`
	setupCommands   `group:"setup"`
	racingCommands  `group:"pilots"`
	recordCommands  `group:"recordings"`
	replayCommands  `group:"recordings"`
	toolkitCommands `group:"bus"`
	busCommands     `group:"bus"`

	Completion completionCommand `cmd:"" group:"itself" help:"Print the script that completes commands in a shell."`
	Version    versionCommand    `cmd:"" group:"itself" help:"Show the version."`

	Guard guardCommand `cmd:"" hidden:""`
	Halt  haltCommand  `cmd:"" hidden:""`
}

var groups = kong.Groups{
	"driving": "Driving:", "setup": "Setting up a car:", "pilots": "Pilots:",
	"recordings": "Recordings:", "bus": "The event bus:", "itself": "This program:",
}

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	parser := kong.Must(new(commands),
		kong.Name("carctl"),
		kong.Description("Drive an RC car from a browser. With no car at hand, start with `carctl sim`."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		groups,
	)
	if len(os.Args) > 1 && os.Args[1] == completeVerb {
		exitIfFailed(printOffers(parser, os.Args[2:]))
		return
	}
	arguments := os.Args[1:]
	if len(arguments) == 0 {
		// Asking for nothing is wrong usage, and the list of commands is its cure.
		arguments, parser.Stdout, parser.Exit = []string{"--help"}, os.Stderr, func(int) { os.Exit(exitUsage) }
	}
	command, err := parser.Parse(arguments)
	if err != nil {
		fmt.Fprintf(os.Stderr, "carctl: %v\nRun `carctl --help` for usage.\n", err)
		os.Exit(exitUsage)
	}
	// Never reset: a second signal must not cut short the stopping of the motor.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	command.BindTo(ctx, (*context.Context)(nil))
	exitIfFailed(command.Run())
}

func exitIfFailed(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "carctl:", err)
		os.Exit(exitFailed)
	}
}
