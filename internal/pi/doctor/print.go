package doctor

import (
	"fmt"
	"strings"

	"github.com/carctl/carctl/topic"
)

// Describe words a finding for a terminal: a line, and another for its cure.
func Describe(f topic.Finding) string {
	const layout = "%-8s %-13s %s\n"
	verdict := string(f.Verdict)
	if f.Verdict == topic.Fail {
		verdict = strings.ToUpper(verdict)
	}
	text := fmt.Sprintf(layout, verdict, f.Name, f.Detail)
	if f.Cure != "" {
		text += fmt.Sprintf(layout, "", "", "-> "+f.Cure)
	}
	return text
}
