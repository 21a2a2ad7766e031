package car_test

import (
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sim"
	"github.com/carctl/carctl/topic"
)

// outing is a whole simulated car on an open floor, in lockstep, with a driver who answers every state.
type outing struct {
	*runtime.Runtime
	t        *testing.T
	car      *car.Car
	world    *sim.World
	driver   *bus.Endpoint
	throttle float64
	state    topic.State
	sensors  topic.Sensors
}

func newOuting(t *testing.T, name string, faults topic.Faults) *outing {
	t.Helper()
	floor := grid.New(200, 200, 1, grid.Pose{Point: grid.Point{X: -100, Y: -100}})
	floor.FillDisc(grid.Point{}, 99, grid.Free)
	centre, _ := grid.NewPath([]grid.Point{{}, {X: 50}, {Y: 50}})
	track, _ := sim.NewTrack("open", floor, centre)
	hardware, _, err := car.SimulatedCar(name)
	if err != nil {
		t.Fatal(err)
	}
	o := &outing{Runtime: runtime.New(runtime.Options{Lockstep: true}), t: t, world: sim.NewWorld(hardware, track)}
	t.Cleanup(func() { o.Close() })
	o.world.Faults = faults
	options, err := car.Simulate(o.Runtime, o.world)
	if err == nil {
		options.Scripts, err = car.SimulatedScripts(name, "")
	}
	if err == nil {
		o.car, err = car.Assemble(o.Runtime, options)
	}
	if err != nil {
		t.Fatal(err)
	}
	o.driver = o.Bus().Endpoint(bus.EndpointOptions{Name: "driver", Kind: bus.Connection})
	topic.SensorStatus.Subscribe(o.driver, func(m bus.Message[topic.Sensors]) { o.sensors = m.Body })
	topic.CarState.Subscribe(o.driver, func(m bus.Message[topic.State]) {
		o.state = m.Body
		_ = topic.DriveManual.Send(o.driver, topic.Command{Tick: m.Body.Tick, Throttle: o.throttle})
	})
	o.Advance(3 * time.Second)
	return o
}

func (o *outing) setOff(throttle float64) *outing {
	o.t.Helper()
	_ = topic.CarArm.Send(o.driver, topic.Empty{})
	o.Advance(100 * time.Millisecond)
	o.throttle = throttle
	if o.Advance(time.Second); o.state.Status != topic.Armed || throttle > 0 && !o.driven() {
		o.t.Fatalf("did not set off: %+v", o.state)
	}
	return o
}

func (o *outing) driven() bool { return o.world.Truth().ThrottleUS > 1500 }

func (o *outing) suffer(f topic.Faults, lasting time.Duration) {
	_ = topic.SimSetFaults.Send(o.driver, f)
	o.Advance(lasting)
}

func (o *outing) lacks(protection string) bool {
	return slices.ContainsFunc(o.sensors.Lacks, func(p topic.Protection) bool { return p.Name == protection })
}

func TestAFlatBatteryDisarmsAfterThreeSecondsAndRefusesToArm(t *testing.T) {
	o := newOuting(t, "hobby", topic.Faults{}).setOff(0.5)
	if o.suffer(topic.Faults{FlatBattery: true}, 2900*time.Millisecond); !o.driven() || !strings.Contains(o.state.Warning, "battery") {
		t.Errorf("before three seconds: %+v", o.state)
	}
	if o.Advance(400 * time.Millisecond); o.driven() || o.state.Status != topic.Disarmed || !strings.Contains(o.state.Reason, "battery is flat") {
		t.Errorf("after them: %+v", o.state)
	}
	if o.Advance(5 * time.Second); !strings.Contains(o.state.Blocked, "battery is flat") {
		t.Errorf("later: %+v", o.state)
	}
	o.throttle = 0
	o.suffer(topic.Faults{}, 2*time.Second)
	o.setOff(0.5)
}

func TestASensorChipThatFailsAfterTenMinutesIsNamedAndRetried(t *testing.T) {
	o := newOuting(t, "hobby", topic.Faults{})
	o.Advance(10 * time.Minute)
	o.setOff(0.5).suffer(topic.Faults{Dropout: []topic.Sensor{topic.BatteryMonitor}}, 3*time.Second)
	for _, words := range []string{"INA219", "0x40", "bus 1", "check its power"} {
		if !strings.Contains(o.state.Warning, words) || !o.driven() || !o.lacks("low-battery stop") {
			t.Errorf("no %q in %+v, lacking %v", words, o.state, o.sensors.Lacks)
		}
	}
	if o.suffer(topic.Faults{}, 4*time.Second); o.state.Warning != "" || len(o.sensors.Lacks) > 0 {
		t.Errorf("once it is back: %+v, lacking %v", o.state, o.sensors.Lacks)
	}
}

func TestUnderVoltageIsShownAndTheCarComesBackDisarmed(t *testing.T) {
	o := newOuting(t, "hobby", topic.Faults{}).setOff(0.5)
	var board topic.Board
	topic.SensorBoard.Subscribe(o.driver, func(m bus.Message[topic.Board]) { board = m.Body })
	sag := topic.Faults{UnderVoltage: true}
	if o.suffer(sag, time.Second); !board.UnderVoltage || !strings.Contains(o.state.Warning, "under-voltage") || !o.driven() {
		t.Errorf("%+v, %+v", board, o.state)
	}
	if o.suffer(topic.Faults{}, 3*time.Second); board.UnderVoltage || board.Sags != 1 || o.state.Warning != "" {
		t.Errorf("afterwards: %+v, %+v", board, o.state)
	}

	restarted := newOuting(t, "hobby", sag)
	restarted.throttle = 0.5 // the driver has not let go
	if restarted.Advance(time.Second); restarted.state.Status != topic.Disarmed || restarted.driven() || !strings.Contains(restarted.state.Warning, "under-voltage") {
		t.Errorf("after a restart: %+v", restarted.state)
	}
}

func TestAHungCameraStopsItsPilotAndIsRestarted(t *testing.T) {
	o := newOuting(t, "hobby", topic.Faults{}).setOff(0)
	pilot, frames := o.Bus().Endpoint(bus.EndpointOptions{Name: "eye", Kind: bus.Verticle}), 0
	_ = topic.PilotOffer.Send(pilot, topic.Offer{Name: "eye"})
	var seen topic.Tick
	topic.SensorFrame.Subscribe(pilot, func(m bus.Message[topic.Frame]) { seen, frames = m.Body.Tick, frames+1 })
	pilot.Every(topic.Period, func() { _ = topic.DrivePilot.Send(pilot, topic.Command{Tick: seen, Throttle: 0.5}) })
	o.Advance(500 * time.Millisecond)
	_ = topic.CarMode.Send(o.driver, topic.Mode{Mode: "eye"})
	if o.Advance(time.Second); !o.driven() {
		t.Fatalf("the pilot does not drive: %+v", o.state)
	}

	hang := topic.Faults{Dropout: []topic.Sensor{topic.Camera}}
	if o.suffer(hang, 300*time.Millisecond); o.driven() {
		t.Errorf("still driven: %+v", o.state)
	}
	before := frames
	if o.suffer(topic.Faults{}, time.Second); frames != before || !strings.Contains(o.state.Warning, "camera stopped") {
		t.Errorf("%d more frames, %+v", frames-before, o.state)
	}
	if o.Advance(3 * time.Second); frames < before+20 || o.state.Warning != "" {
		t.Errorf("%d more frames, %+v", frames-before, o.state)
	}
}

func TestVideoNeedsPairingAndAStalledViewerDelaysNoCommand(t *testing.T) {
	o := newOuting(t, "hobby", topic.Faults{}).setOff(0.5)
	const secret = "a-secret-for-this-test"
	server, err := node.Start(o.Bus(), node.Options{Listen: "127.0.0.1:0", Secret: secret, Bridge: o.car.Bridge(), Routes: o.car.Routes})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	url := "ws://" + server.Address() + "/video"
	if _, response, _ := websocket.DefaultDialer.Dial(url, nil); response.StatusCode != http.StatusUnauthorized {
		t.Errorf("unpaired: %s", response.Status)
	}
	viewer, _, err := websocket.DefaultDialer.Dial(url+"?token="+secret, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer viewer.Close()
	for range 100 { // it asks for far more than its socket holds, and reads nothing
		_ = viewer.WriteMessage(websocket.TextMessage, nil)
		_ = topic.SensorFrame.Publish(o.driver, topic.Frame{JPEG: make([]byte, 1<<20)})
		if o.Advance(topic.Period); o.state.Status != topic.Armed {
			t.Fatalf("%+v", o.state)
		}
	}
	o.throttle = 0
	if o.Advance(3 * topic.Period); o.driven() {
		t.Error("a command waited")
	}
}

func TestALostLinkStopsTheCar(t *testing.T) {
	for _, name := range []string{"hobby", "f1tenth"} {
		o := newOuting(t, name, topic.Faults{}).setOff(0.3)
		if o.suffer(topic.Faults{LinkLoss: true}, 300*time.Millisecond); o.driven() || o.state.Status != topic.Holding {
			t.Errorf("%s: %+v", name, o.state)
		}
		o.Advance(2 * time.Second)
		o.throttle = 0
		o.suffer(topic.Faults{}, time.Second)
		o.setOff(0.3)
	}
}

func TestDelayedCommandsArriveLateUntilTheyAreTooLateToCount(t *testing.T) {
	o := newOuting(t, "hobby", topic.Faults{DelayMS: 150}).setOff(0)
	o.throttle = 0.5
	if o.Advance(140 * time.Millisecond); o.driven() {
		t.Error("the command came early")
	}
	if o.Advance(100 * time.Millisecond); !o.driven() {
		t.Errorf("it did not come: %+v", o.state)
	}
	if o.suffer(topic.Faults{DelayMS: 300}, time.Second); o.driven() {
		t.Errorf("a void command drives: %+v", o.state)
	}
}

const sensingCar = `name = "buggy"
[steering]
output = "pca9685:1:0x40:1"
left_us = 1200
center_us = 1480
right_us = 1850
trim_us = 30
[throttle]
output = "pca9685:1:0x40:0"
kind = "esc"
forward_us = 2000
neutral_us = 1500
reverse_us = 1000
dead_band_us = 40
limit = 0.5
[chassis]
speed_curve = [[0.25, 1.5], [1, 4]]
`

func TestACarTomlIsSimulatedWithItsOwnPulsesSpeedsAndSensors(t *testing.T) {
	bridge := strings.Split(sensingCar, "[throttle]")[0] + "[throttle]\nkind = 'hbridge'\nin1 = 'pwm:12'\nin2 = 'pwm:13'\nlimit = 0.5\n[chassis]\ntop_speed = 6\n"
	for _, text := range []string{sensingCar, bridge} {
		path := filepath.Join(t.TempDir(), "car.toml")
		if err := os.WriteFile(path, []byte(text+"[sensors.lidar]\nmodel = 'RPLidar A1'\n[sensors.imu]\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		o := newOuting(t, path, topic.Faults{}).setOff(0.5)
		o.Advance(5 * time.Second)
		if m := o.world.Motion(); math.Abs(m.Speed-1.5) > 0.02 || math.Abs(m.Yaw) > 1e-6 {
			t.Errorf("%+v", m)
		}
		var working []string
		for _, s := range o.sensors.Sensors {
			working = append(working, s.Model+" "+string(s.Condition))
		}
		if !slices.Equal(working, []string{"rplidar-a1 working", "mpu6050 working"}) || !o.lacks("low-battery stop") || o.lacks("automatic braking") {
			t.Errorf("%+v", o.sensors)
		}
	}
	if _, _, err := car.SimulatedCar("hobbie"); err == nil || !strings.Contains(err.Error(), "choose hobby") {
		t.Error(err)
	}
}

func TestMistakesInTheSensorsTablesAreBlamedByLine(t *testing.T) {
	for table, want := range map[string]string{
		"[sensors.battery]\nlow_volts = 6.6":                                     ":18: sensors.battery.address is 0x40, where the PCA9685 is",
		"[sensors.battery]\naddress = 0x41":                                      ":18: sensors.battery.low_volts is missing",
		"[sensors.imu]\naddress = 68":                                            ":19: sensors.imu.address is 0x44, and must be from 0x68",
		"[sensors.lidar]\nmodel = 'hokuyo'":                                      `:19: sensors.lidar.model is "hokuyo"`,
		"[sensors.lidar]\n":                                                      `:18: sensors.lidar.model is ""`,
		"[sensors.lidar]\nmodel = 'ld19'\nx = 12":                                ":20: sensors.lidar.x is 12, and must be from -1 to 1 metres",
		"[sensors.camera]\nmodel = 'pi'\nfov_deg = nan":                          ":20: sensors.camera.fov_deg is NaN",
		"[sensors.sonar]\ntrigger = 'gpio:27'\necho = 'gpio:27'":                 ":20: sensors.sonar.echo is gpio:27, which is given twice",
		"[sensors.encoder]\npin = 'gpio:17'\nmetres_per_pulse = 20\n# not in mm": ":20: sensors.encoder.metres_per_pulse is 20",
	} {
		if _, err := car.Parse("car.toml", []byte(sensingCar+table)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", table, err)
		}
	}
}
