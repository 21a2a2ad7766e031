package main

import (
	"fmt"
	"os"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/car/donkey"
)

type importDonkeyCommand struct {
	File  string `arg:"" placeholder:"myconfig.py" help:"Donkeycar's settings. The file is read, and never run."`
	Out   string `placeholder:"FILE" help:"Where to write, or - for standard output. Default: car.toml here, or else in CARCTL_HOME."`
	Name  string `default:"donkey" help:"The car's name. Default: ${default}."`
	Force bool   `help:"Replace a car.toml that exists. It is kept as car.toml.previous."`
}

func (d importDonkeyCommand) Run() error {
	source, err := car.ReadText(d.File)
	if err != nil {
		return err
	}
	result, err := donkey.Convert(string(source), d.Name)
	if err != nil {
		return fmt.Errorf("%s:%w", d.File, err)
	}
	if _, err := car.Parse("the new car.toml", result.TOML); err != nil {
		return err
	}
	if err := d.write(result.TOML); err != nil {
		return err
	}
	for _, line := range result.Skipped {
		fmt.Fprintln(os.Stderr, "Skipped", line)
	}
	for _, setting := range result.Defaults {
		fmt.Fprintln(os.Stderr, "Not set in the file, so Donkeycar's default was used:", setting)
	}
	return nil
}

func (d importDonkeyCommand) write(text []byte) error {
	if d.Out == "-" {
		_, err := os.Stdout.Write(text)
		return err
	}
	path, err := findConfig(d.Out)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil && !d.Force {
		return fmt.Errorf("%s exists; add --force to replace it, or name another file with --out", path)
	}
	if err := car.Replace(path, text); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. The car arms once you have confirmed its neutral: calibrate it in its page, or with `carctl calibrate`.\n", path)
	return nil
}
