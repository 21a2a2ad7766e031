package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/carctl/carctl/internal/pi/card"
	"github.com/carctl/carctl/internal/pi/wifi"
)

type flashCommand struct {
	Folder       string  `arg:"" optional:"" name:"boot-folder" help:"The card's boot partition. Default: look for it, and ask."`
	Name         string  `help:"The car's name, from which its host name is made. Default: the card's host name."`
	Wifi         string  `placeholder:"SSID" help:"A Wi-Fi network to join, beside any that the card has."`
	WifiPassword *string `env:"CARCTL_WIFI_PASSWORD" placeholder:"TEXT" help:"Its password, or an empty one for an open network. Default: ask."`
	WifiHidden   bool    `help:"The network does not announce its name."`
	Country      string  `placeholder:"CODE" help:"The two letters of the country, which decide the Wi-Fi channels."`
	Kit          string  `help:"Start from a kit's wiring: pi-pwm, donkeycar, piracer-pro or piracer."`
	SSHKey       string  `name:"ssh-key" placeholder:"FILE" help:"Turn SSH on, and let this public key in as the card's user."`
	NewSecret    bool    `help:"Replace the car's secret and hotspot password. Every browser and laptop must then pair again."`
	binaryFlag
}

func (f flashCommand) options() card.Options {
	o := card.Options{Name: f.Name, Country: f.Country, Kit: f.Kit, SSHKey: f.SSHKey, NewSecret: f.NewSecret}
	if f.Wifi != "" {
		o.Wifi = &wifi.Network{SSID: f.Wifi, Hidden: f.WifiHidden}
		if f.WifiPassword != nil {
			o.Wifi.Password = *f.WifiPassword
		}
	}
	return o
}

func (f flashCommand) Validate() error {
	switch {
	case f.Wifi == "" && (f.WifiHidden || f.WifiPassword != nil && os.Getenv("CARCTL_WIFI_PASSWORD") == ""):
		return errors.New("name the network with --wifi")
	case f.Wifi != "" && f.WifiPassword == nil && !canAsk():
		return errors.New(`give --wifi-password, or --wifi-password="" for an open network`)
	}
	return f.options().Validate()
}

func (f flashCommand) Run(ctx context.Context) (err error) {
	if f.Folder == "" {
		if f.Folder, err = chooseCard(ctx, card.Mounted()); err != nil {
			return err
		}
	}
	o := f.options()
	if o.Wifi != nil && f.WifiPassword == nil {
		if o.Wifi.Password, err = askPassword(ctx, f.Wifi); err != nil {
			return err
		}
	}
	o.Program = f.finder(ctx)
	result, err := card.Flash(f.Folder, o)
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		fmt.Fprintln(os.Stderr, "Note:", note)
	}
	if len(result.Changed) == 0 {
		fmt.Println("The card was ready already, and nothing was changed.")
	} else {
		fmt.Println("The card is ready. Eject it, put it in the Pi, and switch on with the wheels off the ground.")
	}
	if result.Car.Token == "" {
		fmt.Println("This machine does not know the car's secret. Give `carctl pair` a link from a paired page, or run flash with --new-secret.")
		return nil
	}
	showCar(result.Car)
	return nil
}

func chooseCard(ctx context.Context, found []string) (string, error) {
	if len(found) == 0 {
		return "", errors.New("no Raspberry Pi card is mounted; take it out and put it back in, or name its boot folder")
	}
	if !canAsk() {
		return "", fmt.Errorf("name the boot folder, which may be %s", strings.Join(found, " or "))
	}
	in := bufio.NewReader(os.Stdin)
	for _, folder := range found {
		answer, err := ask(ctx, fmt.Sprintf("Prepare the card at %s? [y/N] ", folder), func() (string, error) { return in.ReadString('\n') })
		if answer = strings.ToLower(strings.TrimSpace(answer)); err != nil || answer == "y" || answer == "yes" {
			return folder, err
		}
	}
	return "", errors.New("no card was chosen")
}

func askPassword(ctx context.Context, ssid string) (string, error) {
	terminal := int(os.Stdin.Fd())
	echoing, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, echoing) }() // an interrupted read does not
	defer fmt.Fprintln(os.Stderr)
	return ask(ctx, fmt.Sprintf("Password of %q (empty for an open network): ", ssid), func() (string, error) {
		typed, err := term.ReadPassword(terminal)
		return string(typed), err
	})
}

// ask gives up at Ctrl-C, which this program catches.
func ask(ctx context.Context, question string, read func() (string, error)) (string, error) {
	fmt.Fprint(os.Stderr, question)
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return "", errors.New("interrupted; the card is untouched")
	}
}
