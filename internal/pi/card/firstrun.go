package card

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	firstRunFile = "firstrun.sh"
	// It names no /boot, since the Pi rewrites that part of the script before running it.
	firstRunHook = `sh "$(dirname "$0")/carctl/install.sh"` + "\n"

	// It takes itself off the command line first, so that no failure can repeat at every boot.
	ownFirstRun = `#!/bin/sh
sed -i -E 's/ systemd\.(run|run_success_action|unit)=[^ ]*//g' "$(dirname "$0")/cmdline.txt"
` + firstRunHook + `rm -f "$(dirname "$0")/firstrun.sh"
exit 0
`
)

var (
	// The Pi drops whatever follows the line in which Imager's script deletes itself.
	firstRunEnd  = regexp.MustCompile(`(?m)^(rm .*firstrun\.sh"?|exit( \d+)?)[ \t]*$`)
	firstRunHost = regexp.MustCompile(`(?m)(?:set_hostname ['"]?([\w-]+)|echo ['"]?([\w-]+)['"]? *>/etc/hostname)`)
)

// mergeFirstRun has the installer run by firstrun.sh, and that by systemd.
func mergeFirstRun(script string, c cmdline) (string, cmdline, error) {
	switch run := c.value(runKey); {
	case run == "":
		c = append(c, runKey+"=/boot/firmware/"+firstRunFile, "systemd.run_success_action=reboot", "systemd.unit=kernel-command-line.target")
		if script != "" && script != ownFirstRun {
			return "", nil, fmt.Errorf("%s is on the card, but %s does not run it; delete it, or write the card again with Raspberry Pi Imager", firstRunFile, cmdlineFile)
		}
	case !strings.HasSuffix(strings.Trim(run, `"`), "/"+firstRunFile):
		return "", nil, fmt.Errorf("%s already runs %s at the next boot; start the Pi once, and then run flash again", cmdlineFile, run)
	}
	if strings.TrimSpace(script) == "" {
		return ownFirstRun, c, nil
	}
	if script = endLine(script); strings.Contains(script, firstRunHook) {
		return script, c, nil
	}
	at := len(script)
	if end := firstRunEnd.FindStringIndex(script); end != nil {
		at = end[0]
	}
	return script[:at] + firstRunHook + script[at:], c, nil
}

func hostInFirstRun(script string) string {
	if m := firstRunHost.FindStringSubmatch(script); m != nil {
		return m[1] + m[2]
	}
	return ""
}
