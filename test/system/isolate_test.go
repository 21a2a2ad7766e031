//go:build system && linux

package system

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const isolatedVariable = "CARCTL_TEST_ISOLATED"

// isolated runs a test again in a network namespace that has only loopback, and reports whether this is that run.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		if err := raiseLoopback(); err != nil {
			t.Fatal(err)
		}
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.timeout=5m", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1", "CARCTL_BIN="+binary)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	root := os.Geteuid() == 0
	if !root {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil && !root {
		t.Skipf("a network namespace needs root here, so add -exec 'sudo -E' to go test: %v", err)
	}
	if t.Logf("in its namespace:\n%s", printed); err != nil {
		t.Error(err)
	}
	return false
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, _ := unix.NewIfreq("lo") // which fails only for a long name
	request.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request), unix.Close(fd))
}
