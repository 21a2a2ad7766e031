package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/carctl/carctl/internal/pi/pitest"
)

func FuzzLinesAddedToAnyBootConfigCount(f *testing.F) {
	f.Add("dtparam=audio=on\r\n#dtoverlay=pwm\r\n[pi5]\r\ndtoverlay=pwm-2chan:pin=x,pin2")
	f.Fuzz(func(t *testing.T, text string) {
		m := Machine{Root: t.TempDir()}
		pitest.Must(t, os.MkdirAll(filepath.Dir(m.path(bootFile)), 0o755))
		text += "\ndtoverlay=pwm,pin=12,func=4\ndtparam=audio=off\n"
		pitest.Must(t, os.WriteFile(m.path(bootFile), []byte(text), 0o644))
		if c := m.bootConfig(); c.audio || !slices.Contains(c.pwmPins, 12) {
			t.Errorf("%+v", c)
		}
	})
}
