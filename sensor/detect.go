package sensor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/topic"
)

// Found is a sensor that is plugged in, and not yet in car.toml.
type Found struct {
	Sensor      topic.Sensor `json:"sensor"`
	Description string       `json:"description"` // such as "LD19 or LD06 lidar on /dev/ttyUSB0"
	// Settings would enable it. Its keys are those of car.toml, such as "sensors.lidar.model".
	Settings map[string]any `json:"settings"`
}

func found(s topic.Sensor, description string, settings map[string]any) Found {
	f := Found{s, description, map[string]any{}}
	for key, value := range settings {
		f.Settings["sensors."+string(s)+"."+key] = value
	}
	return f
}

// Detect looks for the kinds of sensor that a car is not configured with. It
// takes up to a second for each serial port, and is safe beside a running car:
// it leaves alone the chips of the car's outputs and every port that is open,
// and on I2C it only selects a register and reads it. A sonar and an encoder
// cannot be found, since bare pins say nothing of what is on them.
func Detect(ctx context.Context, h Hardware, configured Config, outputs ...gpio.Address) []Found {
	var all []Found
	if configured.Lidar == nil {
		all = append(all, h.detectLidars(ctx)...)
	}
	if configured.Camera == nil {
		all = append(all, h.detectCameras(ctx)...)
	}
	if bus, err := h.I2C(headerBus); err == nil {
		defer bus.Close()
		all = append(all, detectChips(bus, configured, outputs)...)
	}
	return all
}

func detectChips(bus I2C, configured Config, outputs []gpio.Address) (all []Found) {
	at := func(address int) chip { return chip{Chip: Chip{Address: address}.or(0), bus: bus} }
	for address := mpuAddress; address <= mpuAddress+1 && configured.IMU == nil; address++ {
		if c := at(address); !drivesOutput(outputs, headerBus, address) && identifyMPU(c) == nil {
			all = append(all, found(topic.Gyro, "MPU6050 "+c.place(), map[string]any{"address": address}))
		}
	}
	// Boards reach these six. The chip's other ten addresses are more often something else.
	for address := inaAddress; address <= inaAddress+5 && configured.Battery == nil; address++ {
		if c := at(address); !drivesOutput(outputs, headerBus, address) && identifyINA(c) == nil {
			if volts, _, err := readINA(c, 1); err == nil {
				cells := max(math.Ceil(volts/4.3), 2)
				description := fmt.Sprintf("INA219 %s, reading %.1f V, taken for %v lithium cells", c.place(), volts, cells)
				all = append(all, found(topic.BatteryMonitor, description, map[string]any{"address": address, "low_volts": cells * 33 / 10}))
			}
		}
	}
	return all
}

func (h Hardware) devices(pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(cmp.Or(h.dev, "/dev"), pattern)) // the patterns are sound
	return names
}

func (h Hardware) detectCameras(ctx context.Context) (all []Found) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if list, _ := exec.CommandContext(ctx, "rpicam-vid", "--list-cameras").CombinedOutput(); bytes.Contains(list, []byte("Available cameras")) {
		all = append(all, found(topic.Camera, "Pi camera", map[string]any{"model": PiCamera}))
	}
	for _, device := range h.devices("v4l/by-id/usb-*-video-index0") {
		all = append(all, found(topic.Camera, "USB camera at "+device, map[string]any{"model": USBCamera, "device": device}))
	}
	return all
}

func (h Hardware) detectLidars(ctx context.Context) (all []Found) {
	for _, port := range slices.Concat(h.devices("ttyUSB*"), h.devices("serial0")) {
		if isOpen(port) {
			continue
		}
		for _, model := range []string{LD19, RPLidarA1, RPLidarC1} {
			// The header's port may be a console, so it is only listened to.
			if lidarModels[model].RPLidar && !strings.Contains(port, "ttyUSB") || !h.answers(ctx, port, lidarModels[model]) {
				continue
			}
			port = h.lastingName(port)
			all = append(all, found(topic.Lidar, fmt.Sprintf("%s lidar on %s", strings.ToUpper(model), port), map[string]any{"model": model, "port": port}))
			break
		}
	}
	return all
}

// answers listens for an LD19's packets, or asks an RPLidar what it is.
func (h Hardware) answers(ctx context.Context, name string, model LidarModel) bool {
	var heard transcript
	port, err := h.Serial(name, model.Baud, &heard)
	if err != nil {
		return false
	}
	defer port.Close()
	if model.RPLidar && request(port, rpInfo) != nil {
		return false
	}
	select {
	case <-ctx.Done():
	case <-time.After(300 * time.Millisecond):
	}
	if model.RPLidar {
		return bytes.Contains(heard.bytes(), rpInfoAnswer)
	}
	points := 0
	new(ldParser).feed(heard.bytes(), func(point) { points++ })
	return points >= 3*ldPoints
}

// lastingName prefers a name that survives replugging.
func (h Hardware) lastingName(port string) string {
	for _, name := range h.devices("serial/by-id/*") {
		if resolved(name) == resolved(port) {
			return name
		}
	}
	return port
}

// isOpen reports whether a process holds a port. The kernel keeps others out of
// a driver's port, but not root, and merely opening it stops an RPLidar A1.
func isOpen(port string) bool {
	port = resolved(port)
	held, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is sound
	return slices.ContainsFunc(held, func(link string) bool {
		target, err := os.Readlink(link)
		return err == nil && target == port
	})
}

func resolved(name string) string {
	target, _ := filepath.EvalSymlinks(name)
	return cmp.Or(target, name)
}

// transcript is a [Sink] that keeps every byte.
type transcript struct {
	mu   sync.Mutex
	data []byte
}

func (t *transcript) Put(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, data...)
}

func (*transcript) Lost(error) {}

func (t *transcript) bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.data)
}
