// Package deploy updates a running car through the system's ssh.
package deploy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/carctl/carctl/internal/pi/binary"
	"github.com/carctl/carctl/internal/pi/system"
)

// Options say which car to update, and with what.
type Options struct {
	// Destination is what ssh takes, such as user@buggy.local.
	Destination string
	// Program returns the carctl to install.
	Program func(binary.Target) ([]byte, error)
	// Cargo is installed with it, and rolled back with it.
	Cargo Cargo
	// Terminal gives the update a terminal on the car, at which sudo can ask for a password.
	Terminal bool
	// Progress receives what the car says.
	Progress io.Writer
}

// receive runs on the car. Its answers are marked, since a login may print other lines.
const receive = `set -e
test -x ` + system.Program + ` || { echo "carctl is not installed on that machine; prepare its card with carctl flash" >&2; exit 1; }
folder=$(mktemp -d /var/tmp/carctl-update.XXXXXX)
trap "rm -rf $folder" EXIT
echo "carctl-ready $(dpkg --print-architecture) $folder"
tar -xzmf - -C "$folder"
trap - EXIT`

var ready = regexp.MustCompile(`carctl-ready (\w+) (/[\w./-]+)$`)

// Run sends the new version, and has the car install it or roll back.
func Run(ctx context.Context, o Options) error {
	for _, name := range slices.Sorted(maps.Keys(o.Cargo.files)) {
		fmt.Fprintln(o.Progress, "Sending", name)
	}
	folder, err := o.upload(ctx)
	if err != nil {
		return err
	}
	terminal := "-T"
	if o.Terminal {
		terminal = "-t"
	}
	update := o.ssh(ctx, terminal, fmt.Sprintf(`[ "$(id -u)" = 0 ] && sudo= || sudo=sudo; $sudo sh %[1]s/update.sh; status=$?; rm -rf %[1]s; exit $status`, folder))
	update.Stdin, update.Stdout = os.Stdin, o.Progress
	err = update.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() != sshFailed {
		return errors.New("the car was not updated")
	} else if err != nil {
		return fmt.Errorf("the link to the car was lost (%w); an update that had begun finishes or rolls back by itself, and `ssh %s carctl version` tells which", err, o.Destination)
	}
	return nil
}

// sshFailed is ssh's own exit status.
const sshFailed = 255

// ssh runs a script that has no single quote in it, whatever the user's login shell is.
func (o Options) ssh(ctx context.Context, terminal, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "ssh", terminal, "-o", "ConnectTimeout=15", "-o", "ServerAliveInterval=10", "--", o.Destination, "sh -c '"+script+"'")
	command.Stderr = os.Stderr
	return command
}

// upload learns the car's architecture and sends it the program, in one login.
func (o Options) upload(ctx context.Context) (folder string, err error) {
	command := o.ssh(ctx, "-T", receive)
	in, err := command.StdinPipe()
	if err != nil {
		return "", err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := command.Start(); err != nil {
		return "", fmt.Errorf("%w; deploy needs OpenSSH's ssh", err)
	}
	for lines := bufio.NewScanner(out); folder == "" && lines.Scan(); {
		if answer := ready.FindStringSubmatch(strings.TrimSpace(lines.Text())); answer != nil {
			folder, err = answer[2], o.send(in, answer[1])
		}
	}
	_ = in.Close()
	if failure := command.Wait(); err == nil && (failure != nil || folder == "") {
		err = fmt.Errorf("the update did not reach the car; check that `ssh %s` logs in, and that the car has room", o.Destination)
	}
	return folder, err
}

func (o Options) send(to io.Writer, arch string) error {
	target, err := binary.ForDebian(arch)
	if err != nil {
		return err
	}
	program, err := o.Program(target)
	if err != nil {
		return err
	}
	bundle := system.Bundle(program, "update.sh", system.UpdateScript)
	o.Cargo.addTo(bundle)
	tarball, err := system.Tarball(bundle)
	if err == nil {
		_, _ = to.Write(tarball) // a failure shows in ssh's exit status
	}
	return err
}
