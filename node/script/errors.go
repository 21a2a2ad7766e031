package script

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/carctl/carctl/runtime/js"
)

// Describe gives an error's text with the script's stack, on as many lines as that takes.
func Describe(err error) string {
	text := err.Error()
	if failure, ok := errors.AsType[*js.Error](err); ok && !strings.Contains(text, failure.Stack) {
		text += "\n" + failure.Stack
	}
	return strings.TrimSpace(text)
}

// LogError logs each line of an error by itself, so that a traceback can be read.
func LogError(log *slog.Logger, what string, err error) {
	first, rest, _ := strings.Cut(Describe(err), "\n")
	log.Error(what, "error", first)
	for line := range strings.Lines(rest) {
		log.Error(strings.TrimRight(line, "\n"))
	}
}
