//go:build system

// Package vertx replays traffic.txt against this project's bridges and against those of a real Vert.x server, and
// compares the answers. It needs Maven and JDK 17, and runs with CARCTL_LONG_TESTS=1.
package vertx

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startVertx(t *testing.T) (s server) {
	listing := filepath.Join(t.TempDir(), "classpath")
	maven := exec.CommandContext(t.Context(), "mvn", "-q", "-B", "-f", "server/pom.xml", "dependency:build-classpath", "-Dmdep.outputFile="+listing)
	if out, err := maven.CombinedOutput(); err != nil {
		t.Fatalf("mvn: %v; on Debian, install maven and default-jdk-headless\n%s", err, out)
	}
	classpath, err := os.ReadFile(listing)
	must(t, err)
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-cp", string(classpath), "server/Server.java")
	var log strings.Builder
	java.Stderr = &log
	in, err := java.StdinPipe()
	must(t, err)
	out, err := java.StdoutPipe()
	must(t, err)
	must(t, java.Start())
	t.Cleanup(func() {
		in.Close()
		if err := java.Wait(); err != nil || s.tcp == "" {
			t.Errorf("java: %v\n%s", err, &log)
		}
	})
	_, err = fmt.Fscan(out, &s.http, &s.tcp)
	must(t, err)
	return s
}

func TestTheBridgesAnswerAsVertxDoes(t *testing.T) {
	if os.Getenv("CARCTL_LONG_TESTS") != "1" {
		t.Skip("set CARCTL_LONG_TESTS=1 to fetch Vert.x and compare with it")
	}
	vertx, carctl := startVertx(t), startCarctl(t)
	for _, transport := range slices.Sorted(maps.Keys(transports)) {
		for _, s := range readScript(t) {
			if !covers(s.only, transport) {
				continue
			}
			t.Run(transport+"/"+s.name, func(t *testing.T) {
				if s.steps[0].awaits { // such a scene registers nothing, so others cannot disturb it
					t.Parallel()
				}
				theirs, ours := play(t, s, transport, vertx), play(t, s, transport, carctl)
				for i, step := range s.steps {
					compare(t, step, transport, theirs[i], ours[i])
				}
			})
		}
	}
}

func compare(t *testing.T, s step, transport string, theirs, ours []answer) {
	for i := range min(len(theirs), len(ours)) {
		for _, forgive := range everywhere {
			forgive(theirs[i].fields, ours[i].fields)
		}
	}
	report := fmt.Sprintf("%s %s\n%s%s", s.client, s.text, show("vertx", theirs), show("carctl", ours))
	i := slices.IndexFunc(s.differences, func(d difference) bool { return covers(d.where, transport) })
	switch same := show("", theirs) == show("", ours); {
	case i < 0 && !same:
		t.Errorf("the answers differ:\n%s", report)
	case i >= 0 && (same || show("", theirs) != show("", s.differences[i].vertx) || show("", ours) != show("", s.differences[i].carctl)):
		t.Errorf("the answers are not those of the difference %q:\n%s", s.differences[i].name, report)
	default:
		t.Log(report)
	}
}

func show[T any](server string, answers []T) string {
	var lines strings.Builder
	for _, a := range answers {
		fmt.Fprintln(&lines, server, a)
	}
	return lines.String()
}

// everywhere holds the differences that no one step owns. Each takes its own out of a pair of envelopes.
var everywhere = map[string]func(theirs, ours map[string]any){
	"Refusals say more": func(theirs, ours map[string]any) {
		if theirs["type"] == "err" && theirs["failureType"] == nil {
			maps.DeleteFunc(ours, func(key string, _ any) bool { return theirs[key] == nil })
		}
	},
	"Wording": func(theirs, ours map[string]any) {
		if kind := theirs["failureType"]; kind == "NO_HANDLERS" || kind == "TIMEOUT" {
			delete(theirs, "message")
			delete(ours, "message")
		}
	},
}

func TestTheDocsListEachDifference(t *testing.T) {
	docs, err := os.ReadFile("../../docs/vertx.md")
	must(t, err)
	names := slices.Collect(maps.Keys(everywhere))
	for _, scene := range readScript(t) {
		for _, step := range scene.steps {
			for _, d := range step.differences {
				names = append(names, d.name)
			}
		}
	}
	for _, name := range names {
		if !strings.Contains(string(docs), "\n| "+name+" |") {
			t.Errorf("docs/vertx.md has no row for %q", name)
		}
	}
}
