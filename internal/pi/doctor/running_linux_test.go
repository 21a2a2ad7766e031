package doctor

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/internal/bridgetest"
	"github.com/carctl/carctl/internal/pi/pitest"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

// serve runs the doctor's verticle beside parts that report as given, and returns its port.
func (p *pi) serve(sensors []topic.SensorState, parts ...topic.Health) uint16 {
	p.write("run/carctl/stop.json", "")
	rt := runtime.New(runtime.Options{})
	p.Cleanup(func() { pitest.Must(p, rt.Close()) })
	pitest.Must(p, p.deploy(rt))
	_, err := rt.Deploy(runtime.Spec{Name: "parts"}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		report := func() {
			_ = topic.SensorStatus.Publish(c, topic.Sensors{Sensors: sensors})
			for _, health := range parts {
				_ = topic.OutputHealth.Publish(c, health)
			}
		}
		c.Every(topic.Period, report)
		return nil
	})))
	pitest.Must(p, err)
	n, err := node.Start(rt.Bus(), node.Options{
		Listen: "127.0.0.1:0", Secret: readText(p.Home + "/secret"),
		Bridge: bridge.Options{Inbound: []bridge.Permit{{Address: topic.DoctorCheck.Address()}}},
	})
	pitest.Must(p, err)
	p.Cleanup(func() { _ = n.Close() })
	return netip.MustParseAddrPort(n.Address()).Port()
}

func TestARunningCarAnswersForItsDevices(t *testing.T) {
	p := newPi(t)
	port := p.serve([]topic.SensorState{
		{Sensor: topic.Lidar, Model: "ld19", Condition: topic.Working, Reading: "nearest 0.84 m"},
		{Sensor: topic.Gyro, Condition: topic.Failed, Problem: "no answer; check its wires"},
	}, topic.Health{Part: topic.Throttle, Fault: "the ESC is arming: wait a moment"}, topic.Health{Part: topic.Steering})
	var report topic.Report
	bridgetest.Eventually(t, "the parts have reported", func() bool {
		report = p.examine(port)
		return strings.Contains(describeAll(report), "pwm:12 is in use")
	})
	expect(t, report, "Lidar", topic.Pass, "nearest 0.84 m")
	expect(t, report, "IMU", topic.Fail, "no answer -> Check its wires.")
	expect(t, report, "Throttle", topic.Warn, "arming")
	expect(t, report, "Guard", topic.Fail, "not running")

	p.write("var/lib/carctl/secret", "another")
	expect(t, p.examine(port), "Devices", topic.Warn, "401")
}

func TestAProgramThatHangsDoesNotHangTheReport(t *testing.T) {
	p := newPi(t)
	p.program("iw", "exec sleep 60")
	expect(t, p.examine(p.serve(nil)), "Wi-Fi", topic.Warn, "cannot be read")
}

func TestOutputsThatAreHeldAreLeftAlone(t *testing.T) {
	p := newPi(t)
	board := gpio.Open(p.Sysfs)
	defer board.Close()
	_, err := board.Pulse(gpiotest.Address("pwm:13"))
	pitest.Must(t, err)
	expect(t, p.examine(noPort), "Devices", topic.Warn, "--port")
	if _, err := p.Failsafe(); err == nil || !strings.Contains(err.Error(), "systemctl stop carctl") {
		t.Errorf("the fail-safe test beside a running car: %v", err)
	}
}
