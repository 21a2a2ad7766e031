// Package processtest is for tests that run a program and read what it prints.
package processtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/carctl/carctl/internal/bridgetest"
)

// Carctl returns the binary that CARCTL_BIN names, or else builds one. It is for a TestMain, which defers remove.
func Carctl() (binary string, remove func()) {
	if binary = os.Getenv("CARCTL_BIN"); binary != "" {
		return binary, func() {}
	}
	folder, err := os.MkdirTemp("", "carctl")
	if err != nil {
		panic(err)
	}
	binary, remove = filepath.Join(folder, "carctl"), func() { _ = os.RemoveAll(folder) }
	if said, err := exec.Command("go", "build", "-o", binary, "github.com/carctl/carctl/cmd/carctl").CombinedOutput(); err != nil {
		remove()
		panic(err.Error() + "\n" + string(said))
	}
	return binary, remove
}

// Output collects text from any goroutine.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Reset drops the text so far.
func (o *Output) Reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Reset()
}

// Await waits until the text matches a pattern, and returns the pattern's last group.
func (o *Output) Await(t testing.TB, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	var found []string
	bridgetest.Eventually(t, "it prints "+pattern, func() bool {
		found = wanted.FindStringSubmatch(o.String())
		return found != nil
	})
	return found[len(found)-1]
}
