//go:build system

package vertx

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const patience = 30 * time.Second

// scene is a part of traffic.txt, whose head explains it.
type scene struct {
	name  string
	only  string
	steps []step
}

type step struct {
	client, text string
	awaits       bool
	differences  []difference
}

// difference pins what each server answers where they are allowed to disagree.
type difference struct {
	where, name   string
	vertx, carctl []string
}

// covers reports whether a word of the script, which may be absent, takes in a transport.
func covers(where, transport string) bool {
	return where == "" || (where == "tcp") == (transport == "tcp")
}

func readScript(t *testing.T) (scenes []scene) {
	text, err := os.ReadFile("traffic.txt")
	must(t, err)
	for line := range strings.Lines(string(text)) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "", "#":
		case "scene":
			scenes = append(scenes, scene{name: rest})
		case "only":
			last(scenes).only = rest
		case "a", "b":
			text, awaits := strings.CutPrefix(rest, "awaits ")
			last(scenes).steps = append(last(scenes).steps, step{client: word, text: text, awaits: awaits})
		case "differs":
			where, name, _ := strings.Cut(rest, " ")
			s := last(last(scenes).steps)
			s.differences = append(s.differences, difference{where: where, name: name})
		case "vertx":
			d := last(last(last(scenes).steps).differences)
			d.vertx = append(d.vertx, rest)
		case "carctl":
			d := last(last(last(scenes).steps).differences)
			d.carctl = append(d.carctl, rest)
		default:
			t.Fatalf("traffic.txt: cannot read %q", line)
		}
	}
	return scenes
}

func last[T any](items []T) *T { return &items[len(items)-1] }

// answer is an envelope, and the client that received it.
type answer struct {
	client string
	fields map[string]any
}

func (a answer) String() string {
	text, _ := json.Marshal(a.fields) // it came from JSON
	return a.client + " " + string(text)
}

// replay is one run of a scene against one server.
type replay struct {
	t       *testing.T
	clients map[string]client
	reply   string // the latest reply address that the server gave out
	answers []answer
}

// play gives the answers to each of a scene's steps.
func play(t *testing.T, s scene, transport string, at server) (answers [][]answer) {
	r := replay{t: t, clients: map[string]client{}}
	for _, name := range []string{"a", "b"} {
		r.clients[name] = transports[transport](t, at)
		defer r.clients[name].conn.Close()
	}
	for _, step := range s.steps {
		text := strings.NewReplacer("$reply", r.reply, "$long", strings.Repeat("x", 201)).Replace(step.text)
		must(t, r.clients[step.client].write(text))
		for step.awaits && len(r.answers) == 0 {
			r.receive(step.client, "")
		}
		// Two rounds outlast the longest chain that a step starts, so no answer depends on timing.
		for _, name := range []string{step.client, "a", "b", "a", "b"} {
			r.roundTrip(name)
		}
		slices.SortStableFunc(r.answers, func(x, y answer) int { return strings.Compare(x.client, y.client) })
		answers, r.answers = append(answers, r.answers), nil
	}
	return answers
}

func (r *replay) roundTrip(name string) {
	mark := rand.Text()
	must(r.t, r.clients[name].write(`{"type":"send","address":"both.echo","body":{},"replyAddress":"`+mark+`"}`))
	for marked := false; !marked; {
		marked = r.receive(name, mark)
	}
}

// receive notes the next envelopes, but for one addressed to mark, and reports whether that came.
func (r *replay) receive(name, mark string) (marked bool) {
	must(r.t, r.clients[name].conn.SetReadDeadline(time.Now().Add(patience)))
	envelopes, err := r.clients[name].read()
	must(r.t, err)
	for _, text := range envelopes {
		var fields map[string]any
		must(r.t, json.Unmarshal([]byte(text), &fields))
		if fields["address"] == mark {
			marked = true
			continue
		}
		if address, given := fields["replyAddress"].(string); given {
			r.reply = address
		}
		for key, value := range fields {
			if value == r.reply && r.reply != "" {
				fields[key] = "$reply"
			}
		}
		r.answers = append(r.answers, answer{name, fields})
	}
	return marked
}
