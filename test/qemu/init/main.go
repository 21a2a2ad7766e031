//go:build linux

// Init is process 1 of the emulated Pi. It runs the system tests, and prints the verdict.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	err := errors.Join(mount("proc", "/proc"), mount("sysfs", "/sys"), mount("devtmpfs", "/dev"), mount("tmpfs", "/tmp"), raiseLoopback())
	if err == nil {
		tests := exec.Command("/system.test", os.Args[1:]...)
		tests.Env = []string{"CARCTL_BIN=/carctl", "CARCTL_TEST_KERNEL_PWM=1"}
		tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
		err = tests.Run()
	}
	if err != nil {
		fmt.Println("the guest failed:", err)
	} else {
		fmt.Println("the guest passed")
	}
	time.Sleep(time.Hour) // the kernel panics if process 1 ends
}

func mount(kind, at string) error {
	return errors.Join(os.MkdirAll(at, 0o755), unix.Mount(kind, at, kind, 0, ""))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
