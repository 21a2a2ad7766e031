package sim

import (
	"math"
	"testing"

	"github.com/carctl/carctl/internal/grid"
	"github.com/carctl/carctl/internal/grid/gridtest"
)

// rk4 is the gym's default integrator. The benchmark, and so the simulator, uses Euler's.
func rk4(m Motion, in gymInput) Motion {
	k1 := gymRates(m, in)
	k2 := gymRates(m.plus(k1, dt/2), in)
	k3 := gymRates(m.plus(k2, dt/2), in)
	k4 := gymRates(m.plus(k3, dt), in)
	return m.plus(k1, dt/6).plus(k2, dt/3).plus(k3, dt/3).plus(k4, dt/6)
}

func expectRow(t *testing.T, m Motion, row map[string]float64) {
	t.Helper()
	for column, gap := range map[string]float64{
		"x_m": m.X - row["x_m"], "y_m": m.Y - row["y_m"], "yaw_rad": grid.WrapAngle(m.Yaw - row["yaw_rad"]),
		"steer_rad": m.WheelAngle - row["steer_rad"], "v_mps": m.Speed - row["v_mps"],
		"yaw_rate_radps": m.YawRate - row["yaw_rate_radps"], "slip_rad": m.Slip - row["slip_rad"],
	} {
		if !(math.Abs(gap) <= 1e-6) {
			t.Fatalf("step %v: %s is off by %g", row["step"], column, gap)
		}
	}
}

func TestTheBenchmarkModelMatchesTheGym(t *testing.T) {
	for integrator, integrate := range map[string]func(Motion, gymInput) Motion{"euler": euler, "rk4": rk4} {
		for _, name := range []string{"low_speed", "cornering", "braking", "commands"} {
			t.Run(name+"_"+integrator, func(t *testing.T) {
				var m Motion
				var actuators benchmarkCar
				for _, row := range gridtest.Table(t, "golden/traj_"+name+"_"+integrator+".csv")[1:] {
					in := gymInput{steerRate: row["in_steer_vel_radps"], accel: row["in_accel_mps2"]}
					if name == "commands" {
						in = actuators.actuate(&m, row["cmd_steer_rad"], row["cmd_speed_mps"])
					}
					in.mu = gymMu
					m = integrate(m, in)
					expectRow(t, m, row)
				}
			})
		}
	}
}

func TestTheBenchmarkCarMatchesTheGymFromItsPulses(t *testing.T) {
	w := NewWorld(named(t, "f1tenth"), openFloor(t))
	w.Place(grid.Pose{})
	for _, row := range gridtest.Table(t, "golden/traj_commands_euler.csv")[1:] {
		w.Step(pulses(w, -row["cmd_steer_rad"]/gymMaxSteer, row["cmd_speed_mps"]/8))
		expectRow(t, w.motion, row)
	}
}
