package plan

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
)

// WriteCSV writes the line in the format of the F1TENTH racetracks set: three
// comment lines, then rows with semicolons, of which the last closes the loop.
func (l *Line) WriteCSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# carctl raceline\n# %s\n# s_m; x_m; y_m; psi_rad; kappa_radpm; vx_mps; ax_mps2\n", l)
	closing := l.Points[0]
	closing.Place = l.Path.Length()
	for _, p := range append(slices.Clip(l.Points), closing) {
		heading := math.Mod(p.Yaw+2*math.Pi, 2*math.Pi)
		fmt.Fprintf(out, "%.7f;%.7f;%.7f;%.7f;%.7f;%.7f;%.7f\n", p.Place, p.X, p.Y, heading, p.Curvature, p.Speed, p.Accel)
	}
	return out.Flush()
}

// String gives the line's length, lap time and range of speeds.
func (l *Line) String() string {
	slowest, fastest := l.speedRange()
	return fmt.Sprintf("%.1f m in %.2f s, at %.1f to %.1f m/s", l.Path.Length(), l.LapTime(), slowest, fastest)
}

func (l *Line) speedRange() (slowest, fastest float64) {
	slowest = math.Inf(1)
	for _, p := range l.Points {
		slowest, fastest = min(slowest, p.Speed), max(fastest, p.Speed)
	}
	return slowest, fastest
}
