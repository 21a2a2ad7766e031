package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The contenders that targets name.
const (
	carctl     = "carctl"
	vertx      = "Vert.x"
	protoActor = "Proto.Actor"
	natsLeaf   = "NATS, leaf node"
	natsClient = "NATS, plain client"
	bareHTTP   = "net/http"
	donkeycar  = "Donkeycar"
)

// execute runs a build tool in a folder, and returns what it printed.
func execute(folder string, command ...string) string {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%v: %v\n%s", command, err, output))
	}
	return string(output)
}

func built(name string) string { return got(filepath.Abs("../.cache/bench/" + name)) }

var (
	peerBinary = sync.OnceValue(func() string {
		execute(".", "go", "build", "-o", built("peer"), "./peer")
		return built("peer")
	})
	carctlBinary = sync.OnceValue(func() string {
		if binary := os.Getenv("CARCTL_BIN"); binary != "" {
			return got(filepath.Abs(binary))
		}
		execute("..", "go", "build", "-o", built("carctl"), "./cmd/carctl")
		return built("carctl")
	})
	vertxClassPath = sync.OnceValue(func() string {
		execute("vertx", "mvn", "--batch-mode", "--quiet", "package")
		target := got(filepath.Abs("vertx/target"))
		return target + "/peer.jar:" + target + "/dependency/*"
	})
)

// A program starts a contender in a role.
type program func(role ...string) *process

func (r *run) goProgram(name, contender string) program {
	return func(role ...string) *process {
		return r.launch(name, append([]string{peerBinary(), contender}, role...)...)
	}
}

// forSpeed gives the JVM its throughput collector and a heap that need not grow,
// and turns off the checks that Vert.x and Netty let a benchmark do without.
var forSpeed = []string{
	"-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch",
	"-Dvertx.disableMetrics=true", "-Dvertx.disableContextTimings=true", "-Dvertx.disableHttpHeadersValidation=true",
	"-Dio.netty.leakDetection.level=disabled", "-Dio.netty.buffer.checkBounds=false", "-Dio.netty.buffer.checkAccessible=false",
}

// withVertx adds Vert.x, at its fastest, if it can run here.
func (r *run) withVertx(programs ...program) []program {
	if !r.hasVertx() {
		return programs
	}
	return slices.Insert(programs, 1, r.vertxProgram(vertx, forSpeed...))
}

func (r *run) vertxOnLoops(name string, loops int) program {
	return r.vertxProgram(name, append([]string{"-Dloops=" + strconv.Itoa(loops)}, forSpeed...)...)
}

func (r *run) hasVertx() bool {
	if _, err := exec.LookPath("mvn"); err != nil || r.java == "" {
		r.note("Vert.x was left out: it needs mvn, and a JDK of version 17 or later.")
		return false
	}
	r.note("Vert.x ran on %s.", strings.Split(execute(".", r.java, "--version"), "\n")[0])
	return true
}

func (r *run) vertxProgram(name string, options ...string) program {
	// Netty's native transport needs the first two from Java 25 on.
	java := []string{r.java, "--enable-native-access=ALL-UNNAMED", "-Dio.netty.noUnsafe=false", "-Xlog:disable", "-cp", vertxClassPath()}
	return func(role ...string) *process {
		return r.launch(name, slices.Concat(java, options, []string{"bench.Main"}, role)...)
	}
}

// newestJava looks where Linux distributions keep their JDKs, and then on the PATH.
func newestJava() string {
	if all, _ := filepath.Glob("/usr/lib/jvm/*/bin/java"); len(all) > 0 {
		return slices.MaxFunc(all, func(a, b string) int { return cmp.Compare(javaVersion(a), javaVersion(b)) })
	}
	java, _ := exec.LookPath("java")
	return java
}

var releaseVersion = regexp.MustCompile(`JAVA_VERSION="(\d+)`)

// javaVersion is 0 if it is not known.
func javaVersion(java string) int {
	java, _ = filepath.EvalSymlinks(java)
	release, _ := os.ReadFile(filepath.Join(java, "../../release"))
	if match := releaseVersion.FindSubmatch(release); match != nil {
		return got(strconv.Atoi(string(match[1])))
	}
	return 0
}
