package module

import (
	"errors"
	"os"
	"testing"

	"github.com/carctl/carctl/node/conf"
	"github.com/carctl/carctl/runtime"
)

func (h *Host) wantChanges(t *testing.T, p Plan, want string) {
	t.Helper()
	changes, err := h.Apply(p)
	must(t, err)
	wantText(t, changes, want)
}

func TestOnlyWhatChangedIsRedeployed(t *testing.T) {
	h := newHost(t)
	a, b := answerer("a", "1", ""), answerer("b", "1", "")
	h.wantChanges(t, plan(a, b), "[a 1: started b 1: started]")
	first := h.running[0].deployed[0]
	b.Settings = conf.Values{"word": " configured"}
	h.wantChanges(t, plan(a, b), "[a 1: unchanged b 1: replaced]")
	wantText(t, h.ask("b"), "1 configured")
	copied := h.running[1].folder
	h.wantChanges(t, plan(a, answerer("c", "1", "")), "[a 1: unchanged c 1: started b 1: stopped]")
	wantText(t, h.ask("b"), "nobody")
	if _, err := os.Stat(copied); err == nil || h.running[0].deployed[0] != first {
		t.Errorf("b's files were left (%v), or a was restarted", err)
	}
	h.wantChanges(t, plan(answerer("a", "1", "// edited")), "[a 1: replaced c 1: stopped]")
}

func TestAFailedStartPutsEverythingBack(t *testing.T) {
	h := newHost(t)
	old := plan(answerer("a", "1", ""), answerer("b", "1", ""), answerer("gone", "1", ""))
	h.wantChanges(t, old, "[a 1: started b 1: started gone 1: started]")
	_, err := h.Apply(plan(answerer("a", "2", ""), answerer("new", "1", ""), answerer("b", "2", "throw new Error('no database')")))
	wantError(t, err, "b/main.js:3")
	wantText(t, []string{h.ask("a"), h.ask("a"), h.ask("b"), h.ask("gone"), h.ask("new")}, "[1 1 1 1 nobody]")
	h.wantChanges(t, old, "[a 1: unchanged b 1: unchanged gone 1: unchanged]")
}

func TestGoVerticlesAreListedByName(t *testing.T) {
	seen := make(chan conf.Values, 8)
	var refusal error
	h := newHost(t, Named{runtime.Spec{Name: "Counter", Config: struct{ From, Step int }{1, 2}}, runtime.Use(runtime.Func(func(c *runtime.Context) error {
		var config conf.Values
		err := errors.Join(refusal, c.Config(&config))
		seen <- config
		return err
	}))})
	p, err := planOf(t, files{"deploy.toml": "[[verticles]]\nmain = 'counter'\ninstances = 2\nconfig = {Step = 5}"})
	must(t, err)
	h.wantChanges(t, p, "[counter: started]")
	wantText(t, []any{<-seen, <-seen}, "[map[From:1 Step:5] map[From:1 Step:5]]")

	_, err = h.Apply(plan(alone(Verticle{Main: "conter"}, "")))
	wantError(t, err, "which has Counter")
	wantText(t, len(seen), "0")

	refusal = errors.New("not now")
	if _, err = h.Apply(plan(alone(Verticle{Main: "counter"}, ""))); !errors.Is(err, ErrNotRestored) {
		t.Errorf("got %v", err)
	}
}
