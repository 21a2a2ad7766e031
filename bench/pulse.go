package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/topic"
)

const carConfig = `name = "bench"

[steering]
output = "pwm:12"
left_us = 1900
center_us = 1500
right_us = 1100

[throttle]
output = "pwm:13"
kind = "esc"
forward_us = 2000
neutral_us = 1500
reverse_us = 1000
`

// pulseTrials is how many trials' time one round of commands takes, since a p99 needs many.
const pulseTrials = 5

// pulseWork times from just before a client writes a command to its WebSocket
// until it has read the new width from the throttle's duty_cycle file.
func pulseWork(r *run) {
	car := r.launch(carctl, r.driveCommand()...)
	entrants := []entrant{commands(carctl, topic.Period, r.takeSeat(car.address()).hold, r.watchPin(car.sysfs))}
	if python := os.Getenv("CARCTL_TEST_DONKEY_PYTHON"); python != "" {
		entrants = append(entrants, r.donkeycar(python))
	} else {
		r.note("Donkeycar was left out: CARCTL_TEST_DONKEY_PYTHON is not set.")
	}
	times, target := r.interleave(r.warmed(entrants)), map[string]float64{donkeycar: 20}
	r.add(row{work: "Command to pulse, p50", unit: milliseconds, ratios: target}, times)
	r.add(row{work: "Command to pulse, p99", unit: milliseconds, quantile: 0.99, ratios: target}, times)
	car.stop()

	times = r.busyCar()
	r.add(row{work: "With video, recording and raceline, p50", unit: milliseconds}, times)
	r.add(row{work: "With video, recording and raceline, p99", unit: milliseconds, quantile: 0.99, under: 0.005}, times)
}

func (r *run) carFile() string {
	path := filepath.Join(r.folder, "car.toml")
	must(os.WriteFile(path, []byte(carConfig), 0o644))
	return path
}

func (r *run) driveCommand() []string {
	return []string{carctlBinary(), "drive", "--config", r.carFile(), "--listen", "127.0.0.1:0", "--cluster=false"}
}

// commands come at random moments in the period of the car's own loop, as a person's do.
func commands(name string, period time.Duration, hold func(throttle float64), output pin) entrant {
	step := 0
	return entrant{name, func(length time.Duration) (times []float64) {
		for end := time.Now().Add(pulseTrials * length); time.Now().Before(end); step++ {
			time.Sleep(rand.N(period))
			throttle, start := 0.2+0.02*float64(step%10), time.Now()
			hold(throttle)
			output.await(throttle)
			times = append(times, time.Since(start).Seconds())
		}
		return times
	}}
}

func (r *run) donkeycar(python string) entrant {
	const period = time.Second / 20
	car := r.launch(donkeycar, python, got(filepath.Abs("donkey/car.py")), filepath.Join("sys", throttleFile))
	s := r.dial(car.address(), "/wsDrive")
	return commands(donkeycar, period, func(throttle float64) {
		s.say(fmt.Appendf(nil, `{"angle":0,"throttle":%v,"drive_mode":"user","recording":false}`, throttle))
	}, r.watchPin(car.sysfs))
}

// busyCar laps with the pilot steering and the client on the throttle, since any
// other command would take over from the pilot. The simulator shares the process.
func (r *run) busyCar() results {
	car := r.goProgram(carctl, "carctl")("car")
	address := car.address()
	person, frames := r.takeSeat(address), r.watchVideo(address)
	person.insist("record.start", "{}")
	person.insist("car.mode", `{"mode":"raceline","steering_only":true}`)
	times := r.interleave(r.warmed([]entrant{commands(carctl, topic.Period, person.hold, r.watchPin(car.sysfs))}))
	person.mustBeIn("raceline")
	var recording topic.Recording
	must(json.Unmarshal(person.insist("record.stop", "{}"), &recording))
	if frames.Load() == 0 || recording.Bytes == 0 {
		panic("the video or the recording was empty")
	}
	r.note("The busy car took %d commands, showed %d frames and recorded %s in %.0f s.",
		len(times[0].samples), frames.Load(), megabytes.show(float64(recording.Bytes)), recording.Seconds)
	return times
}

func (r *run) watchVideo(address string) *atomic.Int64 {
	s, frames := r.dial(address, "/video"), new(atomic.Int64)
	go func() {
		for ; ; frames.Add(1) {
			s.say([]byte("next"))
			if _, _, err := s.ReadMessage(); err != nil {
				return
			}
		}
	}()
	return frames
}
