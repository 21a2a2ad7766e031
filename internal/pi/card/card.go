// Package card prepares the boot partition of a Raspberry Pi OS card, so that
// the Pi installs carctl as it starts.
package card

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/internal/pi/system"
	"github.com/carctl/carctl/internal/pi/wifi"
)

// carctl's own files on the card. The installer knows them by the same names.
const (
	ownFolder     = "carctl/"
	recordFile    = ownFolder + "card.json"
	settingsFile  = ownFolder + "car.toml"
	pendingFile   = ownFolder + "pending"   // there is something to install
	installedFile = ownFolder + "installed" // the Pi looks for that at every boot
	onceFolder    = ownFolder + "once/"     // wiped once installed
	secretFile    = onceFolder + "secret"
)

// record is what flash knows of a card after the Pi has taken the secret off it.
type record struct {
	Name        string `json:"name,omitempty"`
	Host        string `json:"host"`
	Hotspot     string `json:"hotspot"`
	Fingerprint string `json:"fingerprint"`
	Kit         string `json:"kit,omitempty"`
	Settings    string `json:"settings,omitempty"` // a digest of car.toml as flash wrote it
}

// Result is what [Flash] did.
type Result struct {
	// Car has no Token if the secret is neither on the card nor remembered.
	Car paired.Car
	// Changed lists the files written.
	Changed []string
	// Notes are for the owner.
	Notes []string
}

type flash struct {
	*partition
	Options
	Result
	record   record
	cmdline  cmdline
	userData *userData // nil on a card without cloud-init
	cars     paired.Cars
	known    int // this card's place among them, or -1
}

// Flash merges carctl into a boot partition, and remembers the car. On a
// refusal, and on a second run, it writes nothing.
func Flash(folder string, o Options) (Result, error) {
	if err := o.Validate(); err != nil {
		return Result{}, err
	}
	p, err := open(folder)
	if err != nil {
		return Result{}, err
	}
	f := &flash{partition: p, Options: o}
	// The program comes last, since it may take minutes to build.
	for _, step := range []func() error{f.read, f.name, f.secret, f.network, f.sshKeys, f.settings, f.boot, f.program} {
		if err := step(); p.err != nil || err != nil {
			return Result{}, cmp.Or(p.err, err)
		}
	}
	// The laptop learns a new secret before the card does, and forgets the old one after.
	if err := f.remember(); err != nil {
		return Result{}, err
	}
	if f.Changed, err = p.commit(); err != nil {
		return Result{}, err
	}
	if f.known >= 0 {
		f.cars = slices.Delete(f.cars, f.known, f.known+1)
	}
	return f.Result, f.remember()
}

func (f *flash) remember() error {
	if f.Car.Token == "" {
		return nil
	}
	return f.cars.With(f.Car).Save()
}

func (f *flash) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

func (f *flash) read() (err error) {
	if f.cmdline, err = parseCmdline(f.text(cmdlineFile)); err != nil {
		return err
	}
	if f.has(userDataFile) {
		if f.userData, err = parseUserData(f.text(userDataFile)); err != nil {
			return err
		}
	}
	if err := json.Unmarshal([]byte(cmp.Or(f.text(recordFile), "{}")), &f.record); err != nil {
		return fmt.Errorf("%s: %w; delete it, and flash gives the car a new secret", f.path(recordFile), err)
	}
	f.cars, err = paired.Load()
	return err
}

func (f *flash) name() error {
	r := &f.record
	if name := strings.TrimSpace(f.Name); name != "" && name != r.Name {
		r.Name, r.Host = name, hostName(name)
		f.set(onceFolder+"hostname", []byte(r.Host+"\n"))
	}
	if r.Name == "" {
		host := hostInFirstRun(f.text(firstRunFile))
		if f.userData != nil {
			host = cmp.Or(f.userData.host(), host)
		}
		if r.Host = strings.ToLower(cmp.Or(host, r.Host)); r.Host == "" {
			r.Host = "raspberrypi"
			f.note("The card names no host, so the link below assumes %s. Choose a name with --name.", r.Host)
		} else if !validHost.MatchString(r.Host) {
			return fmt.Errorf("the card's host name is %q, and one can have only a to z, digits and hyphens; give --name", r.Host)
		}
	} else if f.userData != nil {
		return f.userData.setHost(r.Host)
	}
	return nil
}

func (f *flash) secret() error {
	r := &f.record
	f.known = slices.IndexFunc(f.cars, func(c paired.Car) bool { return c.Is(r.Fingerprint) })
	car := paired.Car{Token: strings.TrimSpace(f.text(secretFile)), Flashed: true}
	if f.NewSecret || car.Token == "" && r.Fingerprint == "" {
		car.Token = rand.Text()
		f.set(secretFile, []byte(car.Token+"\n"))
	} else if car.Token == "" {
		car = paired.Car{}
		if f.known >= 0 {
			car = f.cars[f.known]
		}
	}
	if _, taken := f.cars.Find(r.Host); taken && r.Fingerprint == "" {
		f.note("Another card was called %s, and the name now means this one. If both are in use, give each its own --name.", r.Host)
	}
	car.Name, car.Address = r.Host, fmt.Sprintf("%s.local:%d", r.Host, system.Port)
	f.Car = car
	if !car.Flashed {
		return nil
	}
	hotspot, fingerprint := wifi.Hotspot(r.Host, car.Token), paired.Fingerprint(car.Token)
	if hotspot.SSID != r.Hotspot || fingerprint != r.Fingerprint {
		r.Hotspot, r.Fingerprint = hotspot.SSID, fingerprint
		name, profile := hotspot.HotspotKeyfile()
		f.set(onceFolder+name, profile)
		f.set(onceFolder+"hotspot", []byte(hotspot.SSID+"\n"))
	}
	return nil
}

func (f *flash) network() error {
	if f.Wifi != nil {
		name, profile := f.Wifi.Keyfile()
		f.set(onceFolder+name, profile)
	}
	if f.Country != "" && countryCode(f.Country) != f.cmdline.value(countryKey) {
		f.cmdline = f.cmdline.withCountry(countryCode(f.Country))
	}
	inUse := f.cmdline.value(countryKey)
	other, err := countryInNetworkConfig(f.text(networkConfigFile))
	if other == "" && inUse == "" {
		f.note("The card names no country, so the car may find only Wi-Fi on 2.4 GHz channels 1 to 11. Give one with --country.")
	} else if other != "" && inUse != "" && !strings.EqualFold(other, inUse) {
		f.note("%s names the country %s, which may override %s. Change its regulatory-domain too.", networkConfigFile, other, inUse)
	}
	return err
}

func (f *flash) sshKeys() error {
	if f.SSHKey == "" {
		return nil
	}
	keys, err := publicKeys(f.SSHKey)
	const file = onceFolder + "authorized_keys"
	text := f.text(file)
	for _, key := range keys {
		if !slices.Contains(strings.Split(text, "\n"), key) {
			text = endLine(text) + key + "\n"
		}
	}
	f.set(file, []byte(text))
	return err
}

// settings replaces only a car.toml that flash itself wrote.
func (f *flash) settings() error {
	r := &f.record
	if f.has(settingsFile) && digest([]byte(f.text(settingsFile))) != r.Settings {
		if f.Kit != "" {
			f.note("%s on the card is your own, so it is kept and --kit is not used.", settingsFile)
		}
		return nil
	}
	if r.Kit = cmp.Or(f.Kit, r.Kit); r.Kit == "" {
		return nil
	}
	if f.Kit != "" && f.has(installedFile) {
		f.note("A car.toml that the Pi already has is kept. To change its kit, calibrate the car again.")
	}
	text, err := kit.Config(r.Kit, cmp.Or(r.Name, r.Host))
	r.Settings = digest(text)
	f.set(settingsFile, text)
	return err
}

// boot edits the files that the Pi starts from.
func (f *flash) boot() error {
	config, note := mergeConfig(f.text(configFile))
	f.set(configFile, []byte(config))
	if note != "" {
		f.note("%s", note)
	}
	if !f.has(installedFile) {
		if err := f.hook(); err != nil {
			return err
		}
	}
	if f.userData != nil {
		f.set(userDataFile, []byte(f.userData.text))
	}
	f.set(cmdlineFile, []byte(f.cmdline.String()))
	return nil
}

// hook has the next boot run the installer. cloud-init runs commands at its
// first boot only, and on a card with no user a question on the screen may
// hold them back. firstrun.sh works on any card.
func (f *flash) hook() error {
	if f.userData != nil {
		if err := f.userData.addInstaller(); err != nil || f.cmdline.neverBooted() && f.userData.makesUser() {
			return err
		}
	}
	script, line, err := mergeFirstRun(f.text(firstRunFile), f.cmdline)
	f.cmdline = line
	f.set(firstRunFile, []byte(script))
	return err
}

func (f *flash) program() error {
	program, err := f.Program(f.target())
	if err != nil {
		return err
	}
	for name, data := range system.Bundle(program, "install.sh", system.InstallScript) {
		f.set(ownFolder+name, data)
	}
	text, _ := json.MarshalIndent(f.record, "", "  ") // strings always encode
	f.set(recordFile, append(text, '\n'))
	if len(f.changes) > 0 || f.has(onceFolder) {
		f.set(pendingFile, nil)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
