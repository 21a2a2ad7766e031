package card

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	configFile = "config.txt"
	pwmOverlay = "dtoverlay=pwm-2chan,pin=12,func=4,pin2=13,func2=4"
	blockStart = "# carctl: servo pulses, I2C, and GPIO outputs that let go when their program ends\n"
	blockEnd   = "# end of carctl\n"
)

var (
	// The last start counts, since the owner's own comments may begin the same way.
	configBlock = regexp.MustCompile(`(?ms)\A.*(^# carctl: .*?^# end of carctl\n)`)
	anyPWM      = regexp.MustCompile(`^dtoverlay\s*=\s*pwm(-2chan)?\s*([,:]|$)`)
)

// mergeConfig adds a block at the end of config.txt, where it has the last word.
// The note, if any, is for the owner.
func mergeConfig(text string) (merged, note string) {
	before, after := endLine(text), ""
	if at := configBlock.FindStringSubmatchIndex(before); at != nil {
		before, after = before[:at[2]], before[at[3]:]
	} else if before != "" && !strings.HasSuffix(before, "\n\n") {
		before += "\n"
	}
	// A dtparam goes first to the overlay above it, and the display's has an
	// "audio" of its own. So the block starts with an overlay, or with an empty one.
	overlay, everyModel := pwmOverlay, true
	for line := range strings.Lines(before + after) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "["):
			everyModel = strings.EqualFold(line, "[all]")
		case line == pwmOverlay && everyModel:
			overlay = "dtoverlay="
		case line != pwmOverlay && anyPWM.MatchString(line):
			overlay = "dtoverlay="
			note = fmt.Sprintf("%s has %q, which is kept. For pulses on GPIO12 and GPIO13, remove that line and run flash again.", configFile, line)
		}
	}
	return before + blockStart + "[all]\n" + overlay + "\ndtparam=audio=off\ndtparam=i2c_arm=on\ndtparam=strict_gpiod\n" + blockEnd + after, note
}
