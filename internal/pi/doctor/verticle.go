package doctor

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/sensor"
	"github.com/carctl/carctl/topic"
)

const (
	healthLife = time.Second
	maxWaiting = 64
	checkAgain = "Wait a few seconds, and check again."
)

// Deploy answers [topic.DoctorCheck] in a real car's process, given its car.toml.
func Deploy(rt *runtime.Runtime, config string) error {
	m, err := Here(config)
	if err != nil {
		return err
	}
	m.ConfigNamed = true
	return m.deploy(rt)
}

func (m Machine) deploy(rt *runtime.Runtime) error {
	_, err := rt.Deploy(runtime.Spec{Name: "doctor"}, runtime.Use(&verticle{machine: m}))
	return err
}

// verticle touches no device: it repeats what their drivers say.
type verticle struct {
	machine Machine

	c       *runtime.Context
	heard   vitals
	waiting []bus.Message[topic.Empty] // for the report that is under way
}

// vitals is what the car's parts have last said of themselves.
type vitals struct {
	health  map[topic.Part]health
	sensors []topic.SensorState
}

type health struct {
	fault string
	at    time.Duration
}

func (v *verticle) Start(c *runtime.Context) error {
	v.c, v.heard, v.waiting = c, vitals{health: map[topic.Part]health{}}, nil
	topic.OutputHealth.Tap(c, func(m bus.Message[topic.Health]) { v.heard.health[m.Body.Part] = health{m.Body.Fault, c.Now()} })
	topic.SensorStatus.Tap(c, func(m bus.Message[topic.Sensors]) { v.heard.sensors = m.Body.Sensors })
	topic.DoctorCheck.Subscribe(c, v.check)
	return nil
}

func (v *verticle) check(request bus.Message[topic.Empty]) {
	if len(v.waiting) >= maxWaiting {
		request.Fail(0, "too many checks are waiting; try again in a moment")
		return
	}
	if v.waiting = append(v.waiting, request); len(v.waiting) > 1 {
		return
	}
	maps.DeleteFunc(v.heard.health, func(_ topic.Part, h health) bool { return v.c.Now()-h.at > healthLife })
	heard := vitals{maps.Clone(v.heard.health), v.heard.sensors}
	runtime.RunBlocking(v.c, func(ctx context.Context) (topic.Report, error) {
		visit := v.machine.visit()
		return visit.report(ctx, heard.findings(visit)), nil
	}, func(report topic.Report, err error) {
		for _, request := range v.waiting {
			if err != nil {
				request.Fail(0, err.Error())
			} else {
				request.Reply(report)
			}
		}
		v.waiting = nil
	})
}

func (s vitals) findings(v visit) (findings []topic.Finding) {
	if v.problem != nil {
		return sensorFindings(s.sensors)
	}
	if s.health[topic.Settings].fault != "" {
		findings = append(findings, s.part(v, part{name: topic.Settings}, ""))
	}
	for _, p := range v.parts() {
		findings = append(findings, s.part(v, p, p.wires()+" is in use, and takes its writes"))
	}
	findings = append(findings, s.part(v, part{name: topic.Guard}, "a second process is ready to stop the motor"))
	if len(s.sensors) == 0 && v.config.Sensors != (sensor.Config{}) {
		return append(findings, warn("Sensors", "they have not reported yet", checkAgain+" If car.toml was edited, restart carctl."))
	}
	return append(findings, sensorFindings(s.sensors)...)
}

func (s vitals) part(v visit, p part, well string) topic.Finding {
	h, heard := s.health[p.name]
	passing, isPassing := strings.CutSuffix(h.fault, ": wait a moment")
	switch {
	case !heard:
		return fail(p.title(), "it is not running", "Restart carctl: on a flashed car, run `sudo systemctl restart carctl`.")
	case isPassing:
		return warn(p.title(), passing, checkAgain)
	case h.fault != "":
		return v.failing(p, h.fault)
	}
	return pass(p.title(), well)
}
