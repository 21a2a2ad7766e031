package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/mdp/qrterminal/v3"

	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/internal/pi/system"
	"github.com/carctl/carctl/internal/pi/wifi"
	"github.com/carctl/carctl/node"
)

type pairCommand struct {
	Link string `arg:"" optional:"" help:"A pairing link to remember, or the name of a remembered car to show."`
	Port uint16 `default:"8080" help:"The port of this machine's own page."`
}

func (p pairCommand) Run() error {
	if _, err := os.Stat(system.Home); err == nil && p.Link == "" && os.Getenv("CARCTL_HOME")+os.Getenv("CARCTL_TOKEN") == "" {
		return p.showInstalled()
	}
	cars, err := paired.Load()
	if err != nil {
		return err
	}
	if p.Link == "" {
		return p.showAll(cars)
	}
	if known, ok := cars.Find(p.Link); ok {
		showCar(known)
		return nil
	}
	if !strings.ContainsAny(p.Link, "/#") {
		return errors.New("no car of that name is remembered; give its pairing link, or run `carctl pair` to see them all")
	}
	car, err := paired.ParseLink(p.Link)
	if err != nil {
		return err
	}
	cars = cars.With(car)
	if err := cars.Save(); err != nil {
		return err
	}
	fmt.Printf("This machine now remembers %s, at %s.\n", cars[0].Name, cars[0].Address)
	return nil
}

// showAll includes this machine's own link if it has one, or knows no car.
func (p pairCommand) showAll(cars paired.Cars) error {
	for _, car := range cars {
		if newest, _ := cars.Find(car.Name); newest == car {
			showCar(car)
		}
	}
	if len(cars) > 0 {
		home, _ := node.Home() // the cars came from it
		if _, err := os.Stat(filepath.Join(home, "secret")); err != nil && os.Getenv("CARCTL_TOKEN") == "" {
			return nil
		}
		fmt.Println("\nFor a car or simulator that runs on this machine:")
	}
	secret, err := node.LoadSecret()
	if err == nil {
		printLink(p.ownLink(secret))
	}
	return err
}

// showInstalled shows the service's link. It makes no secret, which the service could not read.
func (p pairCommand) showInstalled() error {
	stored, err := os.ReadFile(filepath.Join(system.Home, "secret"))
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("only root can read the car's secret; run `sudo carctl pair`")
	} else if err != nil {
		return fmt.Errorf("%w; start the car with `sudo systemctl start carctl`", err)
	}
	secret := strings.TrimSpace(string(stored))
	showCode("Open this link to drive:", p.ownLink(secret))
	if ssid, err := os.ReadFile(system.HotspotFile); err == nil {
		hotspot := wifi.Hotspot("", secret)
		hotspot.SSID = strings.TrimSpace(string(ssid))
		showHotspot(hotspot, secret)
	}
	return nil
}

func (p pairCommand) ownLink(secret string) string {
	return node.PairingLink(node.Reachable(netip.AddrPortFrom(netip.IPv4Unspecified(), p.Port), node.MachineName()), secret)
}

func showCar(car paired.Car) {
	showCode(fmt.Sprintf("On the same Wi-Fi as %s, open this link to drive:", car.Name), car.Link())
	if car.Flashed {
		showHotspot(wifi.Hotspot(car.Name, car.Token), car.Token)
	}
}

func showHotspot(hotspot wifi.Network, secret string) {
	fmt.Printf("\nWith no known Wi-Fi in reach, join the car's hotspot:\n\n  Name:     %s\n  Password: %s\n\n", hotspot.SSID, hotspot.Password)
	qrterminal.GenerateHalfBlock(hotspot.QR(), qrterminal.L, os.Stdout)
	showCode("On the hotspot, open this link:", node.PairingLink(fmt.Sprintf("%s:%d", wifi.HotspotAddress, system.Port), secret))
}

func showCode(caption, link string) {
	fmt.Printf("\n%s\n\n  %s\n\n", caption, link)
	qrterminal.GenerateHalfBlock(link, qrterminal.L, os.Stdout)
}
