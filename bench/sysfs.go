package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	chip         = "class/pwm/pwmchip0"
	throttleFile = chip + "/pwm1/duty_cycle"
)

// makeSysfs lays out a Pi 4's PWM as ordinary files, and returns their root.
func makeSysfs(folder string) string {
	root := filepath.Join(folder, "sys")
	write := func(name, value string) {
		path := filepath.Join(root, chip, name)
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, []byte(value), 0o644))
	}
	write("npwm", "2\n")
	for _, name := range []string{"export", "unexport", "pwm0/period", "pwm0/duty_cycle", "pwm0/enable", "pwm1/period", "pwm1/duty_cycle", "pwm1/enable"} {
		write(name, "0\n")
	}
	must(os.Symlink("../../../fe20c000.pwm", filepath.Join(root, chip, "device")))
	return root
}

// pin is a car's throttle output, whose writes inotify reports.
type pin struct{ file, writes *os.File }

func (r *run) watchPin(sysfs string) pin {
	path, fd := filepath.Join(sysfs, throttleFile), got(unix.InotifyInit1(unix.IN_NONBLOCK|unix.IN_CLOEXEC))
	got(unix.InotifyAddWatch(fd, path, unix.IN_MODIFY))
	p := pin{got(os.Open(path)), os.NewFile(uintptr(fd), "inotify")}
	r.atEnd(func() { p.file.Close(); p.writes.Close() })
	return p
}

// await returns once the pulse is that of this throttle, at carctl's default limit.
func (p pin) await(throttle float64) {
	const neutral, full, rounding = 1_500_000, 150_000, 1000 // ns
	must(p.writes.SetReadDeadline(time.Now().Add(5 * time.Second)))
	var buffer [1024]byte
	for width := 0; math.Abs(float64(width)-neutral-full*throttle) > rounding; {
		if _, err := p.writes.Read(buffer[:]); err != nil {
			panic(fmt.Sprintf("the pulse is %d ns, at a throttle of %v: %v", width, throttle, err))
		}
		n, _ := p.file.ReadAt(buffer[:], 0)
		width, _ = strconv.Atoi(string(bytes.TrimSpace(buffer[:n]))) // a write under way is followed by another event
	}
}
