// Package doctor finds what is wrong with a car and its machine, and says how to
// cure it. Its checks change nothing. Only [Machine.Failsafe] moves the car.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/carctl/carctl/car"
	"github.com/carctl/carctl/topic"
)

// programPatience covers all the programs of one report. The page waits for four seconds.
const programPatience = 3 * time.Second

// Examine checks the machine from outside the car's process. A car that is running
// holds its devices, so it is asked for its own report, on this port of loopback.
func (m Machine) Examine(ctx context.Context, port uint16) topic.Report {
	v := m.visit()
	if !v.running() {
		return v.report(ctx, slices.Concat(v.idleService(), v.idleDevices(ctx)))
	}
	report, err := m.askCar(ctx, port)
	if err == nil {
		return report
	}
	cure := "If its page is on another port, give that with --port. Or check the car in its page, under Setup."
	if errors.Is(err, fs.ErrPermission) {
		cure = useSudo
	}
	return v.report(ctx, []topic.Finding{warn("Devices", fmt.Sprintf("not checked: a running car holds them, and cannot be asked (%v)", err), cure)})
}

// visit is one look at a machine.
type visit struct {
	Machine
	model   string // of a Raspberry Pi; empty on any other machine
	config  car.Config
	problem error // why there is no config
}

func (m Machine) visit() visit {
	v := visit{Machine: m}
	if model := readText(m.sys("firmware/devicetree/base/model")); strings.HasPrefix(model, "Raspberry Pi") {
		v.model = model
	}
	v.config, v.problem = car.Load(m.Config)
	return v
}

func (v visit) onPi() bool { return v.model != "" }

func (v visit) report(ctx context.Context, devices []topic.Finding) topic.Report {
	ctx, cancel := context.WithTimeout(ctx, programPatience)
	defer cancel()
	findings := slices.Concat([]topic.Finding{v.board(), v.settings()}, v.overlays(), v.permissions(), devices, v.power(ctx))
	return topic.Report{Findings: append(findings, v.powerSaving(ctx), v.disk(), v.multicast())}
}

const (
	useSudo   = "Run `sudo carctl doctor`, since the car's files belong to its service."
	calibrate = "Calibrate the car in its page, under Setup, or with `carctl calibrate`."
)

func (v visit) settings() topic.Finding {
	const name = "car.toml"
	switch missing := errors.Is(v.problem, fs.ErrNotExist); {
	case missing && !v.onPi() && !v.ConfigNamed:
		return skip(name, v.Config+" does not exist, and only a car needs one")
	case missing:
		return fail(name, v.Config+" does not exist", calibrate)
	case errors.Is(v.problem, fs.ErrPermission) && v.Service:
		return fail(name, "neither it nor its devices could be checked: "+v.problem.Error(), useSudo)
	case v.problem != nil:
		return explain(name, v.problem.Error(), "Correct the file, or calibrate the car again.")
	case !v.config.Throttle.Confirmed():
		return fail(name, v.Config+" is not calibrated, so the car will not arm", calibrate)
	}
	return pass(name, fmt.Sprintf("%s describes %q", v.Config, v.config.Name))
}

func pass(name, detail string) topic.Finding {
	return topic.Finding{Name: name, Verdict: topic.Pass, Detail: detail}
}

func skip(name, detail string) topic.Finding {
	return topic.Finding{Name: name, Verdict: topic.Skip, Detail: detail}
}

func warn(name, detail, cure string) topic.Finding {
	return topic.Finding{Name: name, Verdict: topic.Warn, Detail: detail, Cure: cure}
}

func fail(name, detail, cure string) topic.Finding {
	return topic.Finding{Name: name, Verdict: topic.Fail, Detail: detail, Cure: cure}
}

// failOnPi is for what spoils a car, and only hinders a laptop.
func (v visit) failOnPi(name, detail, cure string) topic.Finding {
	if v.onPi() {
		return fail(name, detail, cure)
	}
	return warn(name, detail, cure)
}

// explain fails with one of the car's own messages, in which a semicolon leads to the cure.
func explain(name, message, otherwise string) topic.Finding {
	cause, cure, _ := strings.Cut(message, "; ")
	if cure == "" || strings.Count(cause, "(") != strings.Count(cause, ")") {
		return fail(name, message, otherwise)
	}
	return fail(name, cause, capital(cure)+".")
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
