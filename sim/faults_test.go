package sim

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/carctl/carctl/topic"
)

func TestFaultsAreReadByName(t *testing.T) {
	got, err := ParseFaults([]string{"Link_Loss", " delay=80ms", "dropout", "dropout=IMU", "slippery", "flat-battery", "under-voltage"})
	want := topic.Faults{
		LinkLoss: true, DelayMS: 80, Dropout: []topic.Sensor{topic.Lidar, topic.Camera, topic.Gyro}, Slippery: true, FlatBattery: true, UnderVoltage: true,
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
	for name, cure := range map[string]string{
		"rain": "choose link-loss", "slippery=2": "choose link-loss", "delay=long": "give milliseconds", "delay=-1": "from 0 to 2000", "dropout=gps": "choose from",
	} {
		if _, err := ParseFaults([]string{name}); err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFaultThatACarCannotHaveIsRefused(t *testing.T) {
	for _, f := range []topic.Faults{{FlatBattery: true}, {UnderVoltage: true}, {Dropout: []topic.Sensor{topic.Camera}}} {
		if named(t, "f1tenth").CheckFaults(f) == nil || named(t, "hobby").CheckFaults(f) != nil {
			t.Errorf("%+v", f)
		}
	}
}

func TestASlipperyFloorTakesGripFromBothCars(t *testing.T) {
	for _, name := range []string{"hobby", "f1tenth"} {
		turning := func(f topic.Faults) float64 {
			r := newRig(t, named(t, name), openFloor(t), 1)
			r.fault(f)
			r.drive(6*time.Second, 0.5, 0.6)
			return math.Abs(r.world.motion.YawRate)
		}
		if dry, wet := turning(topic.Faults{}), turning(topic.Faults{Slippery: true}); wet > 0.8*dry {
			t.Errorf("%s turns at %v rad/s, and at %v on a slippery floor", name, dry, wet)
		}
	}
}

func TestTheBenchmarksSensorsDropOutToo(t *testing.T) {
	r := newRig(t, named(t, "f1tenth"), openFloor(t), 1)
	r.fault(topic.Faults{Dropout: []topic.Sensor{topic.Lidar}})
	r.Advance(Step)
	scans, odometry := record(r, topic.SensorScan), record(r, topic.SensorOdometry)
	if r.Advance(time.Second); len(*scans) != 0 || len(*odometry) != 50 {
		t.Errorf("%d scans, %d readings of odometry", len(*scans), len(*odometry))
	}
}
