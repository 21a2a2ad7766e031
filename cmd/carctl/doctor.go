package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/carctl/carctl/internal/pi/doctor"
	"github.com/carctl/carctl/topic"
)

type doctorCommand struct {
	configFlag
	Port     uint16 `default:"8080" help:"The port of the page, if the car is running. Default: ${default}."`
	Failsafe bool   `help:"Run the motor, and time its stop after silence, a kill and a freeze."`
	WheelsUp bool   `help:"With --failsafe: the wheels are off the ground, so do not ask."`
	Root     string `default:"/" hidden:""` // stands in for / in tests
}

func (d doctorCommand) Validate() error {
	if d.WheelsUp && !d.Failsafe {
		return errors.New("--wheels-up goes with --failsafe")
	}
	return nil
}

func (d doctorCommand) Run(ctx context.Context) error {
	machine, err := d.machine()
	if err != nil {
		return err
	}
	var report topic.Report
	show := func(f topic.Finding) {
		fmt.Print(doctor.Describe(f))
		report.Findings = append(report.Findings, f)
	}
	if d.Failsafe {
		err = d.testFailsafe(ctx, machine, show)
	} else {
		for _, f := range machine.Examine(ctx, d.Port).Findings {
			show(f)
		}
	}
	switch failed, warned := report.Count(topic.Fail), report.Count(topic.Warn); {
	case err != nil:
		return err
	case failed > 0:
		return fmt.Errorf("%d of %d checks failed", failed, len(report.Findings))
	case warned > 0:
		fmt.Println("\nNothing failed, but see the warnings.")
	default:
		fmt.Println("\nNothing failed.")
	}
	return nil
}

// machine is the installed service's car, unless a flag, CARCTL_HOME or a car.toml here names another.
func (d doctorCommand) machine() (doctor.Machine, error) {
	config, err := findConfig(d.Config)
	if err != nil {
		return doctor.Machine{}, err
	}
	m, err := doctor.Here(config)
	m.Root, m.ConfigNamed = d.Root, d.Config != ""
	installed := m.OrInstalled()
	path, _ := filepath.Abs(config) // a failure matches nothing
	if path == installed.Config || !m.ConfigNamed && filepath.Dir(config) == m.Home && os.Getenv("CARCTL_HOME") == "" {
		return installed, err
	}
	return m, err
}

func (d doctorCommand) testFailsafe(ctx context.Context, machine doctor.Machine, show func(topic.Finding)) error {
	test, err := machine.Failsafe()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if !d.WheelsUp && !confirmWheelsUp(ctx) {
		return errors.New("nothing was run; lift the wheels off the ground, and answer yes or give --wheels-up")
	}
	fmt.Println("Running the motor gently, three times. Ctrl-C stops it.")
	if machine.Service {
		defer fmt.Println("Start the car again with `sudo systemctl start carctl`.")
	}
	return test.Run(ctx, self, show)
}

func confirmWheelsUp(ctx context.Context) bool {
	fmt.Print("This test runs the motor, with automatic braking off.\nAre the wheels off the ground, and clear of hands and cables? [yes/no] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		return said == "yes" || said == "y"
	case <-ctx.Done():
		return false
	}
}
