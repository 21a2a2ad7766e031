package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/carctl/carctl/topic"
)

// account is who runs the car.
type account struct {
	name string
	uid  int
	gids []int
}

// serviceGroups are those that the service's unit gives it.
var serviceGroups = []string{"carctl", "gpio", "i2c", "video", "dialout"}

func (m Machine) account() account {
	if !m.Service {
		gids, _ := os.Getgroups()
		return account{"this user", os.Geteuid(), append(gids, os.Getegid())}
	}
	service := account{name: "the service", uid: m.id("passwd", "carctl")}
	for _, group := range serviceGroups {
		service.gids = append(service.gids, m.id("group", group))
	}
	return service
}

// id looks a name up in /etc/passwd or /etc/group, and gives -1 if it is not there.
func (m Machine) id(file, name string) int {
	for line := range strings.Lines(readText(m.path("etc/" + file))) {
		if fields := strings.Split(line, ":"); len(fields) > 3 && fields[0] == name {
			if id, err := strconv.Atoi(fields[2]); err == nil {
				return id
			}
		}
	}
	return -1
}

const mayRead, mayWrite fs.FileMode = 4, 2

// barred is false for a file that does not exist, which other checks report.
func (a account) barred(path string, access fs.FileMode) bool {
	info, err := os.Stat(path)
	if err != nil || a.uid == 0 {
		return false
	}
	mode := info.Mode()
	if uid, gid := ownerOf(info); uid == a.uid {
		mode >>= 6
	} else if slices.Contains(a.gids, gid) {
		mode >>= 3
	}
	return mode&access != access
}

type deviceFile struct{ path, group string }

func (v visit) deviceFiles() (files []deviceFile) {
	w := v.wiring()
	add := func(needed bool, path, group string) {
		if needed {
			files = append(files, deviceFile{path, group})
		}
	}
	exports, _ := filepath.Glob(v.sys("class/pwm/pwmchip*/export"))
	for _, export := range exports {
		add(len(w.pwmPins) > 0, export, "gpio")
	}
	for _, bus := range w.buses {
		add(true, v.path("dev/i2c-"+strconv.Itoa(bus)), "i2c")
	}
	add(w.pins, v.path("dev/gpiochip0"), "gpio")
	add(w.port != "", v.path(w.port), "dialout")
	add(w.camera != "", v.path(w.camera), "video")
	return files
}

// permissions are those of whoever runs the car, even under sudo.
func (v visit) permissions() (findings []topic.Finding) {
	const name = "Permissions"
	if !v.onPi() && v.problem != nil {
		return nil
	}
	who := v.account()
	for _, file := range v.deviceFiles() {
		if !who.barred(file.path, mayWrite) {
			continue
		}
		cure := fmt.Sprintf("Run `sudo usermod -aG %s $USER`, and log in again.", file.group)
		if slices.Contains(who.gids, v.id("group", file.group)) {
			cure = fmt.Sprintf("Run `sudo chgrp %s %s` and `sudo chmod g+rw %[2]s`. A udev rule of Raspberry Pi OS should do that at each start.", file.group, file.path)
		}
		findings = append(findings, fail(name, fmt.Sprintf("%s may not use %s", who.name, file.path), cure))
	}
	owner := "$USER"
	if v.Service {
		owner = "carctl"
	}
	// A file is saved by replacing it, so only its folder is written.
	for _, need := range []struct {
		path, verb string
		access     fs.FileMode
	}{{v.Home, "write in", mayWrite}, {v.Config, "read", mayRead}, {filepath.Join(v.Home, "secret"), "read", mayRead}} {
		if who.barred(need.path, need.access) {
			findings = append(findings, fail(name, fmt.Sprintf("%s may not %s %s", who.name, need.verb, need.path),
				fmt.Sprintf("Run `sudo chown %s: %s` and `sudo chmod u+rw %[2]s`.", owner, need.path)))
		}
	}
	if len(findings) == 0 {
		return []topic.Finding{pass(name, who.name+" may use the devices and files that are there")}
	}
	return findings
}
