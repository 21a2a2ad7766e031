package doctor

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/carctl/carctl/car"
)

const quitPatience = 2 * time.Second

var pageAddress = regexp.MustCompile(`http://(127\.0\.0\.1:\d+)/`)

// subject is the `carctl drive` under test. With a home and a secret of its
// own, it changes none of the car's files, and nobody else can drive it.
type subject struct {
	address, secret string

	home    string
	command *exec.Cmd
	log     bytes.Buffer
	ended   chan struct{} // closed when its guard, which shares the log, has gone too
}

func startSubject(ctx context.Context, program string, config car.Config, sysfs string) (_ *subject, err error) {
	s := &subject{secret: rand.Text(), ended: make(chan struct{})}
	if s.home, err = os.MkdirTemp("", "carctl-failsafe"); err != nil {
		return nil, err
	}
	output, err := s.launch(program, config, sysfs)
	if err != nil {
		_ = os.RemoveAll(s.home)
		return nil, err
	}
	announced := make(chan string, 1)
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if found := pageAddress.FindStringSubmatch(lines.Text()); found != nil {
				announced <- found[1]
				break
			}
		}
		_, _ = io.Copy(io.Discard, output)
		_ = s.command.Wait() // it is meant to die
		close(s.ended)
	}()
	select {
	case s.address = <-announced:
		return s, nil
	case <-ctx.Done():
		s.end()
		return nil, context.Cause(ctx)
	case <-s.ended:
	case <-time.After(armPatience):
	}
	s.end()
	return nil, fmt.Errorf("`carctl drive` did not start: %s", bytes.TrimSpace(s.log.Bytes()))
}

func (s *subject) launch(program string, config car.Config, sysfs string) (io.Reader, error) {
	text, err := toml.Marshal(config)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(s.home, "car.toml")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	s.command = exec.Command(program, "drive", "--config", path, "--listen", "127.0.0.1:0", "--cluster=false")
	s.command.Env = []string{"PATH=" + os.Getenv("PATH"), "CARCTL_HOME=" + s.home, "CARCTL_TOKEN=" + s.secret, "CARCTL_SYSFS=" + sysfs}
	s.command.Stderr, s.command.WaitDelay = &s.log, quitPatience
	tether(s.command)
	output, err := s.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return output, s.command.Start()
}

func (s *subject) kill() error { return s.command.Process.Kill() }

func (s *subject) end() {
	defer os.RemoveAll(s.home)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-s.ended:
			return
		default:
			s.signalGroup(signal)
		}
		select {
		case <-s.ended:
		case <-time.After(quitPatience):
		}
	}
	<-s.ended
}
