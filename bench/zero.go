package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// zeroPace is the instructions a second assumed of one core of a Pi Zero 2 W: an
// in-order Cortex-A53 at 1 GHz, which could do two a cycle, and is taken to do one in two.
const zeroPace = 0.5e9

// zeroEstimate counts instructions on this machine. Each figure is the difference
// between a run that does the work and one that does not, so start-up cancels out.
func zeroEstimate(r *run) {
	captured := filepath.Join(r.folder, "drive")
	r.goProgram(carctl, "carctl")("capture", captured).ready()
	costs := func(use func(*process)) float64 {
		return r.instructions([]string{peerBinary(), "carctl", "costs", captured}, func(p *process) { use(p.ready()) })
	}
	r.note("An ESTIMATE for a Pi Zero 2 W, which has four cores: this machine's instructions, at %.1f billion a second on one.", zeroPace/1e9)
	r.note("It leaves out the kernel and the guard, and knows nothing of the Pi's caches.")
	report := func(what string, instructions, rate float64) {
		seconds := instructions / zeroPace
		r.note("  %-28s %10.0f instructions, %8s; %4.1f%% of a core at %.0f a second", what, instructions, milliseconds.show(seconds), 100*seconds*rate, rate)
	}
	startUp := costs(func(*process) {})
	for _, work := range []struct {
		name, trial string
		rate        float64
	}{{"Localising, a scan", "localise", 10}, {"The line pilot, a frame", "line", 20}, {"A bus message, alone", "message", 1000}} {
		var pieces float64
		total := costs(func(p *process) { pieces = p.ask(work.trial, patience) })
		report(work.name, (total-startUp)/pieces, work.rate)
	}

	const watched = 3 * time.Second
	idle := func(length time.Duration) float64 {
		return r.instructions([]string{peerBinary(), "carctl", "parked", r.carFile()}, func(p *process) {
			p.ready()
			time.Sleep(length)
		})
	}
	report("The idle car, a second", (idle(2*watched)-idle(watched))/watched.Seconds(), 1)

	car := r.launch(carctl, r.driveCommand()...)
	car.address()
	pid := strconv.Itoa(car.cmd.Process.Pid)
	time.Sleep(watched)
	before := processorTime(pid)
	time.Sleep(watched)
	r.note("Here an idle `carctl drive`, with its guard and the kernel, takes %.1f%% of a core.", 100*(processorTime(pid)-before).Seconds()/watched.Seconds())
}

// processorTime counts the kernel's time too, and that of the process's children.
func processorTime(pid string) (total time.Duration) {
	for _, thread := range got(filepath.Glob("/proc/" + pid + "/task/*")) {
		var running time.Duration
		got(fmt.Sscan(string(got(os.ReadFile(thread+"/schedstat"))), &running))
		total += running
		for child := range strings.FieldsSeq(string(got(os.ReadFile(thread + "/children")))) {
			total += processorTime(child)
		}
	}
	return total
}

var instructionTotal = regexp.MustCompile(`(?m)^summary: (\d+)`)

func (r *run) instructions(command []string, use func(*process)) float64 {
	counts := filepath.Join(got(os.MkdirTemp(r.folder, "")), "counts")
	// Valgrind runs one thread at a time, and cannot follow the signals by which Go preempts.
	valgrind := []string{
		"env", "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1",
		"valgrind", "--tool=cachegrind", "--cache-sim=no", "--fair-sched=yes", "--cachegrind-out-file=" + counts,
	}
	p := r.launch("valgrind", append(valgrind, command...)...)
	use(p)
	p.end(patience)
	return got(strconv.ParseFloat(string(instructionTotal.FindSubmatch(got(os.ReadFile(counts)))[1]), 64))
}
