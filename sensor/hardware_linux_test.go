package sensor

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// plugIn makes a pseudo-terminal at a path, and returns the device's end of it.
func plugIn(t *testing.T, path string) *os.File {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("no pseudo-terminals:", err)
	}
	device := os.NewFile(uintptr(fd), path)
	t.Cleanup(func() { device.Close() })
	_ = os.Remove(path)
	must(0, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(0, os.Symlink(fmt.Sprintf("/dev/pts/%d", must(unix.IoctlGetUint32(fd, unix.TIOCGPTN))), path))
	return device
}

// spin sends a stream round and round while it is asked to, until the device is closed.
func spin(device *os.File, stream []byte, asked func() bool) {
	const piece = 235
	for at := 0; ; at = (at + piece) % (len(stream) - piece) {
		time.Sleep(10 * ms)
		if _, err := device.Stat(); err != nil {
			return
		}
		if asked() {
			_, _ = device.Write(stream[at : at+piece])
		}
	}
}

func actAsLD19(device *os.File) { go spin(device, ldStream(380, spiral), func() bool { return true }) }

// actAsRPLidar returns the last request that it has heard.
func actAsRPLidar(device *os.File) *atomic.Uint32 {
	request := new(atomic.Uint32)
	go spin(device, rpStream(3600, spiral), func() bool { return request.Load() == 0x20 })
	go func() {
		for heard := make([]byte, 2); ; {
			if n, _ := device.Read(heard); n == 2 && heard[0] == 0xa5 {
				if request.Store(uint32(heard[1])); heard[1] == 0x50 {
					_, _ = device.Write(append([]byte{0xa5, 0x5a, 0x14, 0, 0, 0, 4}, make([]byte, 20)...))
				}
			} else if _, err := device.Stat(); err != nil {
				return
			}
			time.Sleep(ms)
		}
	}()
	return request
}

// run starts the drivers on this machine, and returns a way to wait for the first sensor's condition.
func run(t *testing.T, c Config) (rt *runtime.Runtime, await func(topic.Condition, string)) {
	rt = runtime.New(runtime.Options{})
	t.Cleanup(func() { rt.Close() })
	states := make(chan topic.SensorState, 1000)
	topic.SensorStatus.Subscribe(rt.Bus().Endpoint(bus.EndpointOptions{}), func(m bus.Message[topic.Sensors]) { states <- m.Body.Sensors[0] }, bus.KeepLatest(64))
	for _, part := range Parts(Options{Config: c, Devices: Hardware{SysfsRoot: t.TempDir()}}) {
		must(rt.Deploy(runtime.Spec{Name: part.Name}, runtime.Use(part.Verticle)))
	}
	return rt, func(condition topic.Condition, words string) {
		t.Helper()
		var state topic.SensorState
		for timeout := time.After(20 * time.Second); state.Condition != condition || !strings.Contains(state.Problem+state.Reading, words); {
			select {
			case state = <-states:
			case <-timeout:
				t.Fatalf("never %s with %q; last %+v", condition, words, state)
			}
		}
	}
}

func TestALidarOnASerialPortIsPickedUpWheneverItIsPluggedIn(t *testing.T) {
	t.Parallel()
	port := filepath.Join(t.TempDir(), "lidar")
	_, await := run(t, Config{Lidar: &LidarConfig{Model: LD19, Port: port}})
	await(topic.Failed, "plug the lidar in")
	for range 2 {
		device := plugIn(t, port)
		actAsLD19(device)
		await(topic.Working, "nearest 1.0")
		if inherited := must(exec.Command("ls", "-l", "/proc/self/fd/").Output()); bytes.Contains(inherited, []byte(resolved(port)+"\n")) {
			t.Errorf("a child process holds the port:\n%s", inherited)
		}
		must(0, os.Remove(port))
		device.Close()
		await(topic.Failed, port)
	}
}

func TestAnRPLidarIsStartedAndStopped(t *testing.T) {
	t.Parallel()
	port := filepath.Join(t.TempDir(), "lidar")
	request := actAsRPLidar(plugIn(t, port))
	rt, await := run(t, Config{Lidar: &LidarConfig{Model: RPLidarC1, Port: port}})
	await(topic.Working, "nearest 1.0")
	must(0, rt.Close())
	for deadline := time.Now().Add(10 * time.Second); request.Load() != 0x25; time.Sleep(ms) {
		if time.Now().After(deadline) {
			t.Fatalf("the last request was %#x", request.Load())
		}
	}
}

func TestDetectFindsLidarsAndLeavesOneInUseAlone(t *testing.T) {
	t.Parallel()
	h := Hardware{dev: t.TempDir()}
	port := func(n int) string { return filepath.Join(h.dev, "ttyUSB"+strconv.Itoa(n)) }
	actAsLD19(plugIn(t, port(0)))
	actAsRPLidar(plugIn(t, port(1)))
	actAsLD19(plugIn(t, port(2)))
	lasting := filepath.Join(h.dev, "serial/by-id/usb-bridge")
	must(0, os.MkdirAll(filepath.Dir(lasting), 0o755))
	must(0, os.Symlink(port(1), lasting))
	defer must(os.OpenFile(port(2), os.O_RDONLY|unix.O_NOCTTY, 0)).Close()

	var settings []map[string]any
	for _, f := range h.detectLidars(t.Context()) {
		settings = append(settings, f.Settings)
	}
	if want := []map[string]any{
		{"sensors.lidar.model": LD19, "sensors.lidar.port": port(0)},
		{"sensors.lidar.model": RPLidarA1, "sensors.lidar.port": lasting},
	}; !reflect.DeepEqual(settings, want) {
		t.Errorf("%v", settings)
	}
}

func TestThePiCamerasProgramIsRestartedWhenItFailsOrHangs(t *testing.T) {
	folder := t.TempDir()
	must(0, os.WriteFile(filepath.Join(folder, "picture"), picture(t, 1), 0o644))
	must(0, os.WriteFile(filepath.Join(folder, "rpicam-vid"), []byte(`#!/bin/sh
cd "$(dirname "$0")"
echo $$ "$@" >> runs
run=$(wc -l < runs)
[ "$run" = 1 ] && { echo "ERROR: *** no cameras available ***" >&2; exit 255; }
for frame in 1 2 3 4 5 6 7 8; do cat picture; sleep 0.05; done
exec sleep 60
`), 0o755))
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	rt, await := run(t, Config{Camera: &CameraConfig{Model: PiCamera, Width: 640, UpsideDown: true}})
	await(topic.Failed, "no cameras available")
	await(topic.Working, "kB")
	await(topic.Failed, "stopped sending pictures")
	await(topic.Working, "kB")
	must(0, rt.Close())
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(folder, "runs"))))) {
		pid, arguments, _ := strings.Cut(line, " ")
		if unix.Kill(must(strconv.Atoi(pid)), 0) == nil || !strings.Contains(arguments, "--width 640 --height 480 --framerate 20 --rotation 180") {
			t.Errorf("left running, or wrongly started: %s", line)
		}
	}
}

func TestAMissingUSBCameraIsNamed(t *testing.T) {
	device := filepath.Join(t.TempDir(), "video0")
	_, await := run(t, Config{Camera: &CameraConfig{Model: USBCamera, Device: device}})
	await(topic.Failed, device)
}

func TestTheBoardIsReadThroughSysfsLinks(t *testing.T) {
	root := t.TempDir()
	if _, err := ReadBoard(os.DirFS(root)); err == nil {
		t.Error("an empty folder passed for a Pi")
	}
	for name, text := range map[string]string{
		"class/hwmon/hwmon0/name": "cpu_thermal\n", "class/thermal/thermal_zone0/temp": "61835\n",
		"devices/volt/name": "rpi_volt\n", "devices/volt/in0_lcrit_alarm": "1\n",
	} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(0, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	must(0, os.Symlink("../../devices/volt", filepath.Join(root, "class/hwmon/hwmon1")))
	if board, err := ReadBoard(Hardware{SysfsRoot: root}.Sysfs()); err != nil || board != (topic.Board{Celsius: 61.835, UnderVoltage: true}) {
		t.Errorf("%+v, %v", board, err)
	}
}
