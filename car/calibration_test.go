package car

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/topic"
)

var (
	steeringAnswers = []string{"steers", "set=1520", "set=1220", "set=1840"}
	escAnswers      = []string{"set=1550", "forward=1600", "turns=1520", "brakes", "set=50", "done", "save"}
)

func TestWhatWasCalibratedIsWhatDrives(t *testing.T) {
	board := new(gpiotest.Board)
	b := assemble(t, options(t, filepath.Join(t.TempDir(), "new", fileName), board))
	b.blockedBy("no settings yet")
	b.answer("lifted", "pi-pwm", "swap")
	b.hold(topic.Probe{Output: topic.Steering, PulseUS: 1840}, shows(board, gpio.WritePulse(pwm13, 1840)))
	b.until("letting go sends no pulse", shows(board, gpio.WriteOff(pwm13)))
	if slices.ContainsFunc(board.Writes(), func(w gpio.Write) bool { return w.Address == pwm12 && w.Value != 0 }) {
		t.Error("the other output got a pulse")
	}

	b.answer(steeringAnswers...)
	b.answer(escAnswers[0])
	b.hold(topic.Probe{Output: topic.Throttle, PulseUS: 1600}, shows(board, gpio.WritePulse(pwm12, 1600)))
	b.until("letting go sends the confirmed neutral", shows(board, gpio.WritePulse(pwm12, 1550)))
	b.answer(escAnswers[1:6]...)
	b.blockedBy("a calibration is under way")
	if contents(b.path) != "" {
		t.Error("the file was written before the end")
	}

	b.answer("save")
	b.arm()
	b.with(func() { b.stick = topic.Command{Throttle: 1, Steer: 1} })
	b.until("full right is as probed", shows(board, gpio.WritePulse(pwm13, 1840)))
	b.until("full throttle is half way from the dead band to the end", shows(board, gpio.WritePulse(pwm12, 1560+40+230)))
	if text := contents(b.path); strings.Contains(text, "unconfirmed") || !strings.Contains(text, "limit = 0.5  # share of full throttle") {
		t.Errorf("saved\n%s", text)
	}
}

func TestSavingKeepsTheOwnersCommentsAndThePreviousFile(t *testing.T) {
	const own = "\n[chassis]\nlength = 0.5 # measured\n"
	b := assemble(t, options(t, written(t, buggy+own), new(gpiotest.Board)))
	b.answer(slices.Concat([]string{"lifted", "keep"}, steeringAnswers, escAnswers)...)
	text := contents(b.path)
	if !strings.Contains(text, "left_us = 1220 # µs, as far as it goes") || !strings.HasSuffix(text, own) || contents(b.path+previousSuffix) != buggy+own {
		t.Errorf("saved\n%s", text)
	}
}

func TestABrokenFileIsReplacedByAKitOfTwoBridgesAndKept(t *testing.T) {
	const broken = "name = 'buggy'\nhosts = ['car.lan']\n[steering"
	board, left, right := new(gpiotest.Board), gpiotest.Address("pca9685:1:0x60:7"), gpiotest.Address("pca9685:1:0x60:0")
	b := assemble(t, options(t, written(t, broken), board))
	b.answer(append([]string{"lifted", "piracer"}, steeringAnswers...)...)
	b.hold(b.setup().Step.Trial.Probe(0, 40), shows(board, gpio.WriteDuty(left, 0.4)))
	b.until("letting go stops", shows(board, gpio.WriteDuty(left, 0)))
	b.answer("forward=40", "backward=40", "forward=40", "set=50", "done", "save")

	b.arm()
	b.with(func() { b.stick = topic.Command{Throttle: 1, Steer: 1} })
	for _, w := range []gpio.Write{gpio.WriteDuty(left, 0.5), gpio.WriteDuty(right, 0.5), gpio.WriteLevel(gpiotest.Address("pca9685:1:0x60:1"), true)} {
		b.until("both motors drive, the right one with its inputs swapped", shows(board, w))
	}
	saved, err := Load(b.path)
	if err != nil || saved.Name != "buggy" || len(saved.Hosts) != 1 || contents(b.path+previousSuffix) != broken {
		t.Errorf("saved %+v, %v", saved, err)
	}
}

func TestGoingBackAndCancellingRestoreTheEarlierSettings(t *testing.T) {
	board := new(gpiotest.Board)
	b := assemble(t, options(t, written(t, buggy), board))
	b.answer("lifted", "keep", "swap")
	b.until("outputs in doubt get no pulse", shows(board, gpio.WriteOff(pwm13)))
	b.answer(topic.Back)
	b.until("neutral is back", shows(board, gpio.WritePulse(pwm13, 1500)))
	b.answer(steeringAnswers...)
	b.until("the new centre is in effect", shows(board, gpio.WritePulse(pwm12, 1520)))
	_, err := call[topic.Trim](b, topic.CarTrim, topic.Trim{TrimUS: 5})
	b.refused(err, "a calibration is under way")

	_, err = call[topic.Setup](b, topic.SetupCancel, topic.Empty{})
	must(t, err)
	b.until("the old centre is back", shows(board, gpio.WritePulse(pwm12, 1500)))
	b.arm()
	if contents(b.path) != buggy || b.setup().Step != nil {
		t.Errorf("left %+v and\n%s", b.setup(), contents(b.path))
	}
}

func TestACalibrationRefusesWhatItCannotDo(t *testing.T) {
	board := new(gpiotest.Board)
	board.Fail(gpiotest.Address("pca9685:1:0x40:0"), errors.New("no answer from the PCA9685"))
	b := assemble(t, options(t, written(t, buggy), board))
	b.arm()
	_, err := call[topic.Setup](b, topic.SetupBegin, topic.Empty{})
	b.refused(err, "the car is armed")
	must(t, topic.CarStop.Send(b.me, topic.Stop{}))
	b.pass(3)

	b.answer("lifted")
	stale := topic.Answer{Step: b.setup().Step.ID, Choice: "steers"}
	b.refused(b.tryAnswer("donkeycar", 0), "no answer from the PCA9685")
	b.refused(b.tryAnswer("nonsense", 0), "not one of this step's choices")
	b.answer("keep")
	_, err = call[topic.Setup](b, topic.SetupAnswer, stale)
	b.refused(err, "no longer")

	b.hold(topic.Probe{Output: topic.Steering, PulseUS: 1550}, shows(board, gpio.WritePulse(pwm12, 1550)))
	_, err = bus.Call[topic.Setup](context.Background(), b.rt.Bus().Endpoint(bus.EndpointOptions{}), topic.SetupCancel, topic.Empty{})
	b.refused(err, "someone else")
}

func TestACarWithNoFileKeepsItsCalibrationInMemory(t *testing.T) {
	o := options(t, written(t, buggy), new(gpiotest.Board))
	o.Path = ""
	b := assemble(t, o)
	b.answer(slices.Concat([]string{"lifted", "keep"}, steeringAnswers, escAnswers)...)
	b.answer("lifted", "keep", "steers")
	if centre := b.setup().Step.Dial.Value; centre != 1520 {
		t.Errorf("the centre is %v", centre)
	}
}
