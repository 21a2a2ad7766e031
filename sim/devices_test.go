package sim

import (
	"bytes"
	"image/color"
	"image/jpeg"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/motor"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/sensor/motion"
	"github.com/carctl/carctl/topic"
)

func fullyEquipped(t testing.TB) Car {
	car := named(t, "hobby")
	car.Sensors.Sonar = &sensor.SonarConfig{Trigger: pin(27), Echo: pin(22), Mount: sensor.Mount{X: 0.2}}
	return car
}

func TestEveryLidarsScansLieOnTheWallsOnceTheirSkewIsUndone(t *testing.T) {
	track := loaded(t, "meadow")
	for _, model := range []string{sensor.LD06, sensor.LD19, sensor.RPLidarA1, sensor.RPLidarC1} {
		car := named(t, "hobby")
		car.Sensors.Lidar = &sensor.LidarConfig{Model: model, Mount: sensor.Mount{X: 0.1, Y: -0.05, YawDeg: 70}}
		r := newRig(t, car, track, 1)
		scans := record(r, topic.SensorScan)
		r.drive(1500*time.Millisecond, 0, 0.25)
		if len(*scans) < 30 {
			t.Fatalf("%s: %d scans in 1.5 s", model, len(*scans))
		}
		for count := len(*scans); count == len(*scans); {
			r.drive(Step, -0.2, 0.25)
		}
		scan, m := last(scans), r.world.Motion()
		offWall := func(moving motion.Motion) (mean float64) {
			points := new(motion.Cloud).Points(scan, moving, car.Chassis)
			for _, p := range points {
				mean += math.Abs(track.Field.Clearance(m.ToWorld(p))) / float64(len(points))
			}
			return mean
		}
		undone, skewed := offWall(motion.Motion{Speed: m.Speed, YawRate: m.YawRate / 2}), offWall(motion.Motion{})
		if undone > 0.025 || undone >= skewed || scan.Tick != topic.TickAt(r.Now()) {
			t.Errorf("%s: points are %.3f m off the walls, or %.3f as they come, at tick %v", model, undone, skewed, scan.Tick)
		}
	}
}

func TestOdometryHasTheStatedErrorsOnBothCars(t *testing.T) {
	for _, name := range []string{"hobby", "f1tenth"} {
		signs := map[bool]bool{}
		for seed := range uint64(6) {
			r := newRig(t, named(t, name), openFloor(t), seed)
			r.drive(6*time.Second, 0, 0.25)
			readings := record(r, topic.SensorOdometry)
			r.drive(20*time.Second, 0, 0.25)
			var speed, squares, yawRate float64
			for _, o := range *readings {
				n := float64(len(*readings))
				speed, squares, yawRate = speed+o.Speed/n, squares+o.Speed*o.Speed/n, yawRate+o.YawRate/n
			}
			m := r.world.Motion()
			scale, noise, bias := speed/m.Speed-1, math.Sqrt(squares-speed*speed), yawRate-m.YawRate
			if math.Abs(math.Abs(scale)-0.03) > 0.004 || math.Abs(noise-0.05) > 0.006 || math.Abs(math.Abs(bias)-0.01) > 0.001 {
				t.Errorf("%s, seed %d: scale error %.4f, noise %.4f, bias %.4f", name, seed, scale, noise, bias)
			}
			signs[scale > 0] = true
		}
		if len(signs) != 2 {
			t.Errorf("%s: the seed does not pick the error", name)
		}
	}
}

func TestOneChannelAndNoGyroStillGiveDirectionAndTurn(t *testing.T) {
	car := named(t, "hobby")
	car.Throttle.Kind, car.Sensors = motor.ESCDirect, sensor.Config{Encoder: &sensor.EncoderConfig{Pin: pin(17), MetresPerPulse: 0.02}}
	r := newRig(t, car, openFloor(t), 1)
	readings := record(r, topic.SensorOdometry)
	for _, leg := range []struct {
		lasts    time.Duration
		throttle float64
	}{{3 * time.Second, 0.15}, {100 * time.Millisecond, -0.15}, {3 * time.Second, -0.15}, {3 * time.Second, 0.15}, {4 * time.Second, 0}} {
		r.drive(leg.lasts, 0.3, leg.throttle)
		if o, m := last(readings), r.world.Motion(); math.Abs(o.Speed-m.Speed) > 0.25 || math.Abs(o.YawRate-m.YawRate) > 0.2 {
			t.Errorf("after %+v: read %+v of %+v", leg, o, m)
		}
	}
}

func TestTheIMUReadsInTheCarsFrameHoweverItIsMounted(t *testing.T) {
	for _, mount := range []sensor.IMUConfig{{}, {YawDeg: 90}, {YawDeg: -30, UpsideDown: true}} {
		car := named(t, "hobby")
		car.Sensors.IMU = &mount
		r := newRig(t, car, openFloor(t), 1)
		readings := record(r, topic.SensorIMU)
		r.drive(6*time.Second, -0.5, 0.15)
		imu, m := last(readings), r.world.Motion()
		if math.Abs(imu.Gyro[2]-m.YawRate) > 0.02 || math.Abs(imu.Accel[1]-m.Speed*m.YawRate) > 0.1 || math.Abs(imu.Accel[2]-9.81) > 0.05 {
			t.Errorf("mounted %+v: %+v of %+v", mount, imu, m)
		}
	}
}

func TestTheSonarRangesAWallAndHearsNothingInTheOpen(t *testing.T) {
	r := newRig(t, fullyEquipped(t), loaded(t, "meadow"), 1)
	r.world.Place(grid.Pose{Point: grid.Point{X: 5}, Yaw: math.Pi / 2})
	ranges := record(r, topic.SensorRange)
	r.Advance(time.Second)
	if want := r.world.Track.Caster.Cast(r.world.motion.Pose, 10) - 0.2; math.Abs(last(ranges).Range-want) > 0.01 || len(*ranges) < 16 {
		t.Errorf("%d ranges, the last %+v, with the wall at %v", len(*ranges), last(ranges), want)
	}
	r = newRig(t, fullyEquipped(t), openFloor(t), 1)
	ranges = record(r, topic.SensorRange)
	if r.Advance(time.Second); last(ranges).Range != 0 {
		t.Errorf("an echo from nothing: %+v", last(ranges))
	}
}

func stateOf(all *[]topic.Sensors, s topic.Sensor) topic.SensorState {
	states := last(all).Sensors
	return states[slices.IndexFunc(states, func(state topic.SensorState) bool { return state.Sensor == s })]
}

func TestAnUnpluggedSensorIsReportedAndPickedUpAgain(t *testing.T) {
	track := openFloor(t)
	for s, named := range map[topic.Sensor]string{
		topic.Lidar: "/dev/ttyUSB0", topic.Camera: "cable", topic.Sonar: "gpio:22", topic.Encoder: "gpio:23",
		topic.Gyro: "0x68 on I2C bus 1", topic.BatteryMonitor: "0x40 on I2C bus 1",
	} {
		r := newRig(t, fullyEquipped(t), track, 1)
		status, limits := record(r, topic.SensorStatus), record(r, topic.DriveLimit)
		if s == topic.Camera {
			record(r, topic.SensorFrame)
		}
		r.drive(time.Second, 0, 0.15)
		before := stateOf(status, s)
		r.fault(topic.Faults{Dropout: []topic.Sensor{s}})
		r.drive(3*time.Second, 0, 0.15)
		during := stateOf(status, s)
		r.fault(topic.Faults{})
		r.drive(9*time.Second, 0, 0.15)
		if after := stateOf(status, s); before.Condition != topic.Working || during.Condition != topic.Failed || after.Condition != topic.Working ||
			!strings.Contains(during.Problem, named) || after.Reading == "" {
			t.Errorf("%+v, then %+v, then %+v", before, during, after)
		}
		if len(*limits) == 0 || slices.ContainsFunc(*limits, func(l topic.Limit) bool { return l.Disarm || l.Forward != 1 }) {
			t.Errorf("%s: should only warn, with %+v", s, *limits)
		}
	}
}

func TestASilentEncoderPublishesNoFalseStandstill(t *testing.T) {
	r := newRig(t, named(t, "hobby"), openFloor(t), 1)
	r.fault(topic.Faults{Dropout: []topic.Sensor{topic.Encoder}})
	r.drive(1100*time.Millisecond, 0, 0.2)
	readings := record(r, topic.SensorOdometry)
	if r.drive(time.Second, 0, 0.2); len(*readings) > 0 {
		t.Errorf("%+v at %v m/s", last(readings), r.world.motion.Speed)
	}
}

func TestTheCameraWorksOnlyWhileWatchedAndShowsTheLineWhereItIs(t *testing.T) {
	r := newRig(t, named(t, "hobby"), loaded(t, "meadow"), 1)
	const offset = 0.2 // of the car, to the left of the line
	r.world.Place(grid.Pose{Point: grid.Point{X: 1, Y: offset}})
	status := record(r, topic.SensorStatus)
	if r.Advance(time.Second); stateOf(status, topic.Camera).Condition != topic.Idle {
		t.Errorf("unwatched: %+v", stateOf(status, topic.Camera))
	}
	frames := record(r, topic.SensorFrame)
	if r.Advance(1150 * time.Millisecond); len(*frames) < 20 || len(*frames) > 23 {
		t.Fatalf("%d frames", len(*frames))
	}
	frame := last(frames)
	picture, err := jpeg.Decode(bytes.NewReader(frame.JPEG))
	if err != nil {
		t.Fatal(err)
	}
	for _, ahead := range []float64{0.3, 0.6, 1.2} {
		view, size := frame.View, picture.Bounds().Size()
		seen := grid.Point{X: ahead, Y: view.Z}.Unrotate(grid.Direction(view.Pitch))
		scale := float64(size.X) / 2 / math.Tan(view.FOV/2) / seen.X
		yellow := func(right float64) bool {
			c := color.RGBAModel.Convert(picture.At(size.X/2+int(right*scale), size.Y/2+int(seen.Y*scale))).(color.RGBA)
			return int(c.R) > int(c.B)+80
		}
		if !yellow(offset) || yellow(offset-0.07) || yellow(offset+0.07) {
			t.Errorf("the line is not %v m to the right, %v m ahead", offset, ahead)
		}
	}
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	track := loaded(t, "meadow")
	trace := func(seed uint64) []any {
		r := newRig(t, fullyEquipped(t), track, seed)
		all := []any{record(r, topic.SensorScan), record(r, topic.SensorOdometry), record(r, topic.SensorFrame), record(r, topic.SensorRange)}
		r.drive(time.Second, 0.1, 0.2)
		return all
	}
	if first := trace(1); !reflect.DeepEqual(first, trace(1)) || reflect.DeepEqual(first, trace(2)) {
		t.Error("the trace does not depend on the seed alone")
	}
}

func BenchmarkHobbyCarWithItsDrivers(b *testing.B) {
	r := newRig(b, named(b, "hobby"), loaded(b, "meadow"), 1)
	for b.Loop() {
		r.drive(Step, -1, 0.1)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
}

func BenchmarkCameraFrame(b *testing.B) {
	track := loaded(b, "meadow")
	r := newRenderer(track, named(b, "hobby").Sensors.Camera.View(), 320, 240)
	for place := 0.0; b.Loop(); place++ {
		if _, err := r.jpeg(track.Centre.At(place)); err != nil {
			b.Fatal(err)
		}
	}
}
