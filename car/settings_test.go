package car

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carctl/carctl/car/kit"
	"github.com/carctl/carctl/gpio"
	"github.com/carctl/carctl/gpio/gpiotest"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/topic"
)

func TestTrimMovesTheCentreNotTheEndsAndSurvivesARestart(t *testing.T) {
	path, board := written(t, buggy), new(gpiotest.Board)
	first := assemble(t, options(t, path, board))
	_, err := call[topic.Trim](first, topic.CarTrim, topic.Trim{TrimUS: 25})
	must(t, err)
	first.until("the centre moves", shows(board, gpio.WritePulse(pwm12, 1475)))
	must(t, first.rt.Close())

	board = new(gpiotest.Board)
	b := assemble(t, options(t, path, board))
	b.until("the centre is kept", shows(board, gpio.WritePulse(pwm12, 1475)))
	b.arm()
	b.with(func() { b.stick.Steer = 1 })
	b.until("the end is where it was", shows(board, gpio.WritePulse(pwm12, 1100)))
	if !strings.Contains(contents(path), "# µs, as far as it goes") {
		t.Errorf("a comment was lost:\n%s", contents(path))
	}
}

func TestNoKitArms(t *testing.T) {
	for _, name := range kit.Names() {
		text, err := kit.Config(name, "car")
		must(t, err)
		board := new(gpiotest.Board)
		assemble(t, options(t, written(t, string(text)), board)).blockedBy("not confirmed")
		if i := slices.IndexFunc(board.Writes(), func(w gpio.Write) bool { return w.Value != 0 }); i >= 0 {
			t.Errorf("%s sent %v", name, board.Writes()[i])
		}
	}
}

func TestABrokenFileIsShownAndIsPickedUpOnceMended(t *testing.T) {
	path, board := written(t, strings.Replace(buggy, "left_us", "lift_us", 1)), new(gpiotest.Board)
	b := assemble(t, options(t, path, board))
	b.refused(b.Problem, path+":5: steering.lift_us")
	b.blockedBy("car.toml:5: steering.lift_us")
	if len(board.Writes()) != 0 {
		t.Errorf("a car with no settings wrote %v", board.Writes()[0])
	}
	must(t, Replace(path, []byte(buggy)))
	b.arm()
	if setup := b.setup(); setup.Problem != "" || !setup.Calibrated {
		t.Errorf("got %+v", setup)
	}
}

func TestAMissingChipIsNamedAndGetsNeutralWhenItAnswers(t *testing.T) {
	const why = "no answer from the PCA9685 at address 0x40 on I2C bus 1"
	channel, board := gpiotest.Address("pca9685:1:0x40:0"), &gpiotest.Board{Real: true}
	neutral := shows(board, gpio.WritePulse(channel, 1500))
	board.Fail(channel, errors.New(why))
	b := assemble(t, options(t, written(t, strings.Replace(buggy, "pwm:13", channel.String(), 1)), board))
	b.refused(b.Problem, why)
	b.blockedBy(why)
	board.Fail(channel, nil)
	b.until("neutral goes out", neutral)

	b.arm()
	b.with(func() { b.stick.Throttle = 1 })
	b.until("the car drives", shows(board, gpio.WritePulse(channel, 1650)))
	board.Fail(channel, errors.New(why))
	b.blockedBy(why)
	board.Fail(channel, nil)
	b.until("neutral goes out again", neutral)
	if state, setup := b.sees(), b.setup(); state.Status != topic.Disarmed || setup.Problem != "" {
		t.Errorf("got %+v, %+v", state, setup)
	}
}

func TestWhatWaitingCannotMendIsRefusedWithoutAWrite(t *testing.T) {
	for _, c := range []struct {
		err                 error
		unattended, refused bool
	}{{gpio.ErrBusy, false, true}, {gpio.ErrBusy, true, true}, {gpio.ErrNoPWM, false, true}, {gpio.ErrNoPWM, true, false}} {
		board := &gpiotest.Board{Real: true}
		board.Fail(pwm12, c.err)
		o := options(t, written(t, buggy), board)
		if o.Unattended = c.unattended; !c.refused {
			assemble(t, o).blockedBy(c.err.Error())
			continue
		}
		rt := runtime.New(runtime.Options{})
		_, err := Assemble(rt, o)
		must(t, rt.Close())
		if !errors.Is(err, c.err) || len(board.Writes()) != 0 {
			t.Errorf("%+v: got %v after %v", c, err, board.Writes())
		}
	}
}

const refusedLength = 0.77

// addFeature gives cars a feature that serves their name, and returns its way to save keys.
func addFeature(t *testing.T) (save func(key string, value any) error) {
	saves := make(chan Options, 100)
	usual := features
	t.Cleanup(func() { features = usual })
	features = append(slices.Clip(features), func(o Options) (feature, error) {
		if o.Config.Chassis.Length == refusedLength {
			return feature{}, errors.New("this feature refuses")
		}
		saves <- o
		name := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, o.Config.Name) })
		return feature{routes: map[string]http.Handler{"/name": name}}, nil
	})
	return func(key string, value any) error {
		o, done := <-saves, make(chan error)
		saves <- o
		o.Save(map[string]any{key: value}, func(err error) { done <- err })
		return <-done
	}
}

func TestAFeatureSavesKeysAndItsRouteFollows(t *testing.T) {
	save := addFeature(t)
	b := assemble(t, options(t, written(t, buggy), new(gpiotest.Board)))
	served := func() string {
		w := httptest.NewRecorder()
		b.Routes["/name"].ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/name", nil))
		return w.Body.String()
	}
	b.arm()
	b.refused(save("name", "new"), "the car is armed")
	must(t, topic.CarStop.Send(b.me, topic.Stop{}))
	b.pass(3)
	b.refused(save("throttle.limit", 2.0), "car.toml:16: throttle.limit")
	b.refused(save("chassis.length", refusedLength), "this feature refuses")
	if served() != "buggy" || contents(b.path) != buggy {
		t.Fatalf("a refused change left %q and\n%s", served(), contents(b.path))
	}

	must(t, save("name", "new"))
	if served() != "new" || contents(b.path) != strings.Replace(buggy, "buggy", "new", 1) || contents(b.path+previousSuffix) != buggy {
		t.Errorf("got %q and\n%s", served(), contents(b.path))
	}
	b.arm()
}

func TestSettingsThatCannotBeWrittenDoNotStayInEffect(t *testing.T) {
	save := addFeature(t)
	b := assemble(t, options(t, written(t, buggy), new(gpiotest.Board)))
	must(t, os.MkdirAll(filepath.Join(b.path+previousSuffix, "in the way"), 0o700))
	b.refused(save("throttle.limit", 1.0), "cannot be saved")
	b.arm()
	if limit := b.sees().Limit; limit != 0.3 || contents(b.path) != buggy {
		t.Errorf("the limit is %v, with\n%s", limit, contents(b.path))
	}
}

func TestARealCarWhoseFeatureRefusesStillSaysSo(t *testing.T) {
	addFeature(t)
	b := assemble(t, options(t, written(t, buggy+fmt.Sprintln("[chassis]\nlength =", refusedLength)), &gpiotest.Board{Real: true}))
	b.blockedBy("this feature refuses")
}
