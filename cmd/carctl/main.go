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
	Sim   simCommand   `cmd:"" help:"Run a simulated car, with its page."`
	Drive driveCommand `cmd:"" help:"Run the real car, with its page."`
	toolkitCommands
	busCommands
	setupCommands
	Doctor doctorCommand `cmd:"" help:"Check this car and its Pi, and say how to cure what is wrong."`
	piCommands
	racingCommands
	recordCommands
	replayCommands
	Version versionCommand `cmd:"" help:"Show the version."`

	Guard guardCommand `cmd:"" hidden:""`
	Halt  haltCommand  `cmd:"" hidden:""`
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
	)
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "carctl: %v\nRun `carctl --help` for usage.\n", err)
		os.Exit(exitUsage)
	}
	// Never reset: a second signal must not cut short the stopping of the motor.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "carctl:", err)
		os.Exit(exitFailed)
	}
}
