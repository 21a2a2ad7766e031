package topic

import "github.com/carctl/carctl/bus"

// DoctorCheck answers with a [Report] within about three seconds. Only a real car
// answers. It changes nothing, so it may be asked while the car is armed.
var DoctorCheck = bus.NewTopic[Empty]("doctor.check", bus.Mailbox(16))

// Report says what is right and wrong with a car and its machine.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Verdict is the outcome of one check.
type Verdict string

// The outcomes of a check.
const (
	Pass Verdict = "ok"
	Skip Verdict = "skipped" // it does not apply here, or cannot be told
	Warn Verdict = "warning"
	Fail Verdict = "failed"
)

// Finding is one check's result.
type Finding struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	Cure    string  `json:"cure"` // what to do; every warning and failure has one. Commands stand between backticks.
}

// Count returns how many findings have a verdict.
func (r Report) Count(v Verdict) (n int) {
	for _, f := range r.Findings {
		if f.Verdict == v {
			n++
		}
	}
	return n
}
