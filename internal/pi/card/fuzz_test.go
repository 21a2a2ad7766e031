package card

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func seedWith(f *testing.F, name string) {
	paths, _ := filepath.Glob("testdata/*/" + name)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
}

// An edit is refused, or else a second flash finds nothing left to do.
func FuzzUserData(f *testing.F) {
	seedWith(f, userDataFile)
	seedWith(f, networkConfigFile)
	f.Add("#cloud-config\nruncmd: [a, {b: c}]\nhostname: &x y\n")
	f.Add("#cloud-config\n[]")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = countryInNetworkConfig(text)
		u, err := parseUserData(text)
		if err != nil || u.setHost("buggy") != nil || u.addInstaller() != nil {
			return
		}
		again, err := parseUserData(u.text)
		if err != nil || again.setHost("buggy") != nil || again.addInstaller() != nil || again.text != u.text {
			t.Errorf("%q is edited again: %v", u.text, err)
		}
	})
}

func FuzzCmdline(f *testing.F) {
	seedWith(f, cmdlineFile)
	f.Add(`root=a b="c d" systemd.run="/boot/firstrun.sh"`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCmdline(text)
		if err != nil {
			return
		}
		again, err := parseCmdline(c.withCountry("GB").String())
		if err != nil || again.value("root") != c.value("root") || again.value(countryKey) != "GB" {
			t.Errorf("%q became %q: %v", c, again, err)
		}
	})
}

func FuzzConfigKeepsWhatIsNotOurs(f *testing.F) {
	seedWith(f, configFile)
	f.Add("# carctl: my own note\ngpu_mem=16\n")
	f.Add("[pi4]\ndtoverlay=pwm\n" + blockStart + "old\n" + blockEnd + "after")
	f.Fuzz(func(t *testing.T, text string) {
		merged, _ := mergeConfig(text)
		if again, _ := mergeConfig(merged); again != merged || !strings.Contains(merged, blockStart) {
			t.Errorf("%q became %q", merged, again)
		}
	})
}

func FuzzFirstRun(f *testing.F) {
	seedWith(f, firstRunFile)
	f.Fuzz(func(t *testing.T, script string) {
		c := cmdline{runKey + "=/boot/" + firstRunFile}
		merged, _, err := mergeFirstRun(script, c)
		again, _, _ := mergeFirstRun(merged, c)
		if err != nil || again != merged || !strings.Contains(merged, firstRunHook) || strings.ContainsAny(hostInFirstRun(script), "'\"$`; \n") {
			t.Errorf("%q became %q: %v", merged, again, err)
		}
	})
}

func FuzzAnyNameGivesAPlainHost(f *testing.F) {
	f.Add("Zoë's \"$(car)\" `1`")
	f.Add(strings.Repeat("ﬃ", 21))
	f.Fuzz(func(t *testing.T, name string) {
		if host := hostName(name); (Options{Name: name}).Validate() == nil && !validHost.MatchString(host) {
			t.Errorf("got %q", host)
		}
	})
}
