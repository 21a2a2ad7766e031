package console

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/carctl/carctl/topic"
)

const (
	width   = 78
	barSize = 20

	home, clearLine, clearRest = "\x1b[H", "\x1b[K", "\x1b[J"
	bold, plain                = "\x1b[1m", "\x1b[0m"
)

func (v *Console) draw() {
	if v.setup.Step == nil {
		return
	}
	if screen := strings.Join(v.lines(*v.setup.Step), clearLine+"\r\n"); screen != v.drawn {
		v.drawn = screen
		_, _ = io.WriteString(v.Screen, home+screen+clearRest) // a terminal that has gone shows when it is read
	}
}

func (v *Console) lines(step topic.Step) []string {
	done := int(step.Progress * barSize)
	lines := []string{fmt.Sprintf("%s%s%s  [%s%s]", bold, step.Title, plain, strings.Repeat("#", done), strings.Repeat(".", barSize-done)), ""}
	lines = append(append(lines, wrap(step.Text, "")...), "")
	if dial := step.Dial; dial != nil {
		lines = append(lines, fmt.Sprintf("  %s%v %s%s   left/right: by %v   down/up: by %v", bold, v.value, dial.Unit, plain, dial.Step, 10*dial.Step))
	}
	if step.Trial != nil {
		status := "Stopped. The control is the R key, or an arrow: hold it down to run."
		if probe := v.out.Probe; probe.Output != "" {
			status = fmt.Sprintf("%sRUNNING%s at %.0f µs. Let go to stop.", bold, plain, probe.PulseUS)
		}
		lines = append(lines, "  "+status, "")
	}
	for i, choice := range step.Choices {
		mark := " "
		if v.selected == i+1 {
			mark = bold + ">"
		}
		lines = append(lines, fmt.Sprintf("%s %d  %s%s", mark, i+1, choice.Label, plain))
		lines = append(lines, wrap(cmp.Or(v.reading(choice.Sensor), choice.Detail), "     ")...)
	}
	help := "A number, then Enter: choose   Space: stop   Q: quit"
	if v.waiting {
		help = "Working..."
	} else if step.Back {
		help += "   B: back"
	}
	lines = append(lines, "", help)
	if v.notice != "" {
		return append(lines, wrap("Cannot do that: "+v.notice, "")...)
	}
	return lines
}

func (v *Console) reading(of topic.Sensor) string {
	for _, s := range v.sensors {
		if s.Sensor == of {
			return cmp.Or(s.Problem, s.Reading, string(s.Condition))
		}
	}
	return ""
}

func wrap(text, indent string) (lines []string) {
	for paragraph := range strings.Lines(text) {
		line := indent
		for word := range strings.FieldsSeq(paragraph) {
			if line != indent && len(line)+len(word) > width {
				lines, line = append(lines, line), indent
			}
			line += word + " "
		}
		lines = append(lines, line)
	}
	return lines
}
