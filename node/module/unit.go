package module

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carctl/carctl/node/conf"
	"github.com/carctl/carctl/node/script"
	"github.com/carctl/carctl/runtime"
)

// unit is a module on a host. It runs from a copy of its files, so that it can
// be started again whatever has become of the originals.
type unit struct {
	module    Module
	digest    [sha256.Size]byte
	folder    string
	verticles []Named
	deployed  []*runtime.Deployment
}

// digest covers all that decides how a module runs.
func (m Module) digest() [sha256.Size]byte {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode([]any{m.Verticles, m.Settings.With(nil)}) // they came from JSON or were checked for it
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		fmt.Fprintf(h, "%q %d\n", name, len(m.Files[name]))
		h.Write(m.Files[name])
	}
	return [sha256.Size]byte(h.Sum(nil))
}

// open does all that can be done while the old version runs.
func (h *Host) open(u *unit) (err error) {
	m := u.module
	if len(m.Files) > 0 {
		if u.folder, err = os.MkdirTemp("", "carctl-"+m.Name+"-"); err == nil {
			err = m.unpack(u.folder)
		}
		if err != nil {
			return fmt.Errorf("%s cannot be unpacked: %w", m, err)
		}
	}
	for _, v := range m.Verticles {
		found, err := h.find(u, v)
		if err != nil {
			return u.blame(err)
		}
		spec := &found.Spec
		spec.Instances, spec.Worker = cmp.Or(v.Instances, spec.Instances), spec.Worker || v.Worker
		if config := m.Config.With(v.Config).With(m.Settings); len(config) > 0 {
			spec.Config = asValues(spec.Config).With(config)
		}
		u.verticles = append(u.verticles, found)
	}
	return nil
}

// asValues gives nothing for defaults that are no table.
func asValues(defaults any) (values conf.Values) {
	if encoded, err := json.Marshal(defaults); err == nil {
		values, _ = conf.Parse(".json", strings.NewReader(string(encoded)))
	}
	return values
}

func (h *Host) find(u *unit, v Verticle) (found Named, err error) {
	main, options := v.Main, h.Scripts
	switch options.Worker = v.Worker; {
	case len(v.Command) > 0:
		found.Spec, found.New, err = script.OpenCommand(v.Command, u.folder, options)
	case script.Is(main):
		found.Spec, found.New, err = script.Open(filepath.Join(u.folder, main), options)
	default:
		return h.named(main)
	}
	found.Spec.Name = u.module.Name + "/" + main
	return found, err
}

func (h *Host) named(main string) (Named, error) {
	var names []string
	for _, named := range h.Named {
		if names = append(names, named.Spec.Name); strings.EqualFold(named.Spec.Name, main) {
			return named, nil
		}
	}
	return Named{}, fmt.Errorf("%q is neither a .js or .py file nor a Go verticle of this program, which has %s; for another language, give its command", main, cmp.Or(strings.Join(names, ", "), "none"))
}

// blame names the module's own files in place of their copies.
func (u *unit) blame(err error) error {
	if u.folder == "" {
		return err
	}
	return fmt.Errorf("%s: %s", u.module, strings.ReplaceAll(err.Error(), u.folder, u.module.Origin))
}

func (h *Host) start(u *unit) error {
	for _, v := range u.verticles {
		d, err := h.Runtime.Deploy(v.Spec, v.New)
		if err != nil {
			return u.blame(err)
		}
		u.deployed = append(u.deployed, d)
		go func() {
			if <-d.Done(); d.Err() != nil && h.OnFailure != nil {
				h.OnFailure(d.Err())
			}
		}()
	}
	return nil
}

func (u *unit) healthy() bool {
	return len(u.deployed) == len(u.module.Verticles) && !slices.ContainsFunc(u.deployed, func(d *runtime.Deployment) bool { return d.Err() != nil })
}

func (u *unit) stop() (failures error) {
	for _, d := range slices.Backward(u.deployed) {
		failures = errors.Join(failures, d.Undeploy())
	}
	failures = errors.Join(failures, os.RemoveAll(u.folder))
	u.folder, u.verticles, u.deployed = "", nil, nil
	return failures
}
