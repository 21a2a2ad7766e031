package car

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const buggy = `name = "buggy"

[steering]
output = "pwm:12"
left_us = 1900 # µs, as far as it goes
center_us = 1500
right_us = 1100

[throttle]
output = "pwm:13"
kind = "esc"
forward_us = 2000
neutral_us = 1500
reverse_us = 1000
arming_seconds = 0
`

func written(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), fileName)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func contents(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachMistakeGivesFileLineAndCure(t *testing.T) {
	const end = "arming_seconds = 0\n"
	for _, c := range []struct {
		old, new string
		line     int
		cure     string
	}{
		{buggy, "", 1, "calibrate"},
		{`name = "buggy"`, "", 1, `write name = "buggy"`},
		{`"buggy"`, "buggy", 1, "straight quotes"},
		{"\n\n", "\nhosts = [\"http://car\"]\n", 2, "write only the host name"},
		{"[steering]", "[stearing]", 3, "correct it to one of name, hosts, steering"},
		{"pwm:12", "pwm:17", 4, "only GPIO 12, 13, 18 and 19"},
		{"pwm:12", "gpio:12", 4, "must be a PWM output"},
		{"pwm:12", "pca9685:1:40:0", 4, "written with its 0x"},
		{"pwm:12", "pwm:13", 4, "give each its own output"},
		{`"pwm:12"`, "12", 4, "text in quotes"},
		{"left_us = 1900", "left_us = 460", 5, "not counts"},
		{"left_us = 1900", "left_us = 1900us", 5, "numbers like 1500"},
		{"left_us = 1900", "left_us = nan", 5, "from 500 to 2500"},
		{"left_us = 1900", "", 3, "left_us is missing: give a pulse width"},
		{"center_us", "centre_us", 6, "correct it to one of output, left_us, center_us"},
		{"center_us = 1500", "center_us = 2000", 6, "must lie between"},
		{"right_us = 1100", "right_us = 1100\nLeft_US = 1", 8, "given twice, first on line 5; remove one"},
		{"right_us = 1100", "right_us = 1100\ntrim_us = 900", 8, "change center_us"},
		{"[throttle]", "[steering]", 9, "given twice, first on line 3"},
		{`"esc"`, `"brushless"`, 11, `"esc-direct"`},
		{"neutral_us = 1500", `neutral_us = "1500"`, 13, "without quotes"},
		{"neutral_us = 1500", "neutral_us = 900", 13, "must lie between"},
		{end, "limit = 30", 15, "write 0.3 for 30%"},
		{end, "limit = 0,3", 15, "numbers like 1500 or 0.3"},
		{end, `in1 = "gpio:4"`, 15, "remove it, or change the kind"},
		{end, "unconfirmed = true", 15, "remove it, or change the kind"},
		{end, "[chassis]\nlength = 45", 16, "must be in m"},
		{end, "[sensors.lidar]\nmodel = \"x\"", 16, "ld06"},
		{end, "[sensors.encoder]\npin = \"gpio:13\"\nmetres_per_pulse = 0.01", 16, "sensors.encoder.pin"},
	} {
		path := written(t, strings.Replace(buggy, c.old, c.new, 1))
		_, err := Load(path)
		if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("%s:%d: ", path, c.line)) || !strings.Contains(err.Error(), c.cure) {
			t.Errorf("%q for %q: got %v, want line %d and %q", c.new, c.old, err, c.line, c.cure)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, err := Load(written(t, buggy))
	must(t, err)
	encoded := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(buggy)
		must(t, err)
		return text
	}
	for name, text := range map[string]string{
		"CRLF":         strings.ReplaceAll(buggy, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(buggy, "\n", "\r"),
		"no-break":     strings.ReplaceAll(buggy, " ", "\u00a0"),
		"BOM":          encoded(unicode.UTF8BOM),
		"UTF-16LE":     encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":     encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"Windows-1252": encoded(charmap.Windows1252),
		"upper case":   strings.Replace(strings.ToUpper(buggy), "BUGGY", "buggy", 1),
		"no last line": strings.TrimSpace(buggy),
	} {
		path := written(t, text)
		if got, err := Load(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		if got, err := edit(path, map[string]any{"steering.trim_us": 5.0}); err != nil || got.Steering.TrimUS != 5 {
			t.Errorf("%s: edited to %+v, %v", name, got, err)
		}
	}
}

func TestAHugeFileIsRefused(t *testing.T) {
	if _, err := Load(written(t, buggy+strings.Repeat("#", maxConfigBytes))); err == nil || !strings.Contains(err.Error(), "over 256 KiB") {
		t.Errorf("got %v", err)
	}
}

func TestEditKeepsCommentsAndNeverWritesAMistake(t *testing.T) {
	path := written(t, buggy)
	link := filepath.Join(t.TempDir(), "link.toml")
	if os.Symlink(path, link) != nil {
		link = path
	}
	_, err := edit(link, map[string]any{"steering.left_us": 1850.0, "throttle.arming_seconds": nil})
	must(t, err)
	want := strings.NewReplacer("1900", "1850", "arming_seconds = 0\n", "").Replace(buggy)
	if _, err := edit(link, map[string]any{"throttle.limit": 7.0}); err == nil {
		t.Error("a limit of 7 was saved")
	}
	if got := contents(path); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestACarWithAProblemKeepsTheNamesThatItAnswersTo(t *testing.T) {
	c, problem := LoadOrExplain(written(t, "name = 'buggy'\nhosts = ['car.lan']\n[steering\n"), "pi")
	if problem == nil || !reflect.DeepEqual(c, Config{Name: "buggy", Hosts: []string{"car.lan"}}) {
		t.Errorf("got %+v, %v", c, problem)
	}
	if c, problem = LoadOrExplain(filepath.Join(t.TempDir(), fileName), "pi"); !errors.Is(problem, ErrNoConfig) || c.Name != "pi" {
		t.Errorf("got %+v, %v", c, problem)
	}
}
