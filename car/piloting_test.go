package car

import (
	"strings"
	"testing"
)

func TestAWrongPilotOrChassisIsBlamedByItsKey(t *testing.T) {
	for table, want := range map[string]string{
		"[pilots.gpa]\nmargin = 0.3":                    `no pilot "gpa"; choose from gap`,
		"[pilots.gap]\nmargn = 0.3":                     `no parameter "margn"`,
		"[pilots.gap]\nmargin = 30":                     "pilots.gap.margin is wrong",
		"[chassis]\nwheelbase = 260":                    "chassis.wheelbase is 260, and must be in m",
		"[chassis]\ngrip = nan":                         "chassis.grip",
		"[chassis]\nspeed_curve = [[0.3, 2], [0.2, 3]]": "chassis.speed_curve has [0.2 3]",
	} {
		if _, err := Parse("car.toml", []byte(buggy+"\n"+table+"\n")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", table, err)
		}
	}
	c, err := Parse("car.toml", []byte(buggy+"\n[chassis]\nspeed_curve = [[0.1, 1], [0.3, 4]]\n[pilots.gap]\nmargin = 1\n"))
	if err != nil || c.Pilots["gap"]["margin"] != 1 || c.Chassis.SpeedAt(0.3) != 4 {
		t.Errorf("%+v, %v", c, err)
	}
}
