package service

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An updater holds the car by keeping a connection to this socket open. The
// car answers with one line: the word below, or why it refuses. Versions of
// carctl that update each other must agree on this.
const (
	holdSocket   = "hold"
	holdAnswer   = "held"
	holdPatience = 5 * time.Second
)

// Hold keeps the car that runs on this machine disarmed, until release is
// called or this process ends. It fails if the car is armed. The channel closes
// if the car's process ends first.
func Hold(runtimeFolder string) (ended <-chan struct{}, release func(), err error) {
	conn, err := net.Dial("unix", filepath.Join(runtimeFolder, holdSocket))
	if err != nil {
		return nil, nil, fmt.Errorf("the car cannot be asked whether it is armed: %w", err)
	}
	_ = conn.SetReadDeadline(time.Now().Add(holdPatience))
	answer, err := bufio.NewReader(conn).ReadString('\n')
	if err != nil {
		err = fmt.Errorf("the car does not say whether it is armed: %w", err)
	} else if answer = strings.TrimSpace(answer); answer != holdAnswer {
		err = errors.New(answer)
	}
	if err != nil {
		_ = conn.Close()
		return nil, nil, err
	}
	_ = conn.SetReadDeadline(time.Time{})
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		close(closed)
	}()
	return closed, func() { _ = conn.Close() }, nil
}

// serveHolds answers [Hold] until the verticle goes.
func (l *interlock) serveHolds(runtimeFolder string) error {
	path := filepath.Join(runtimeFolder, holdSocket)
	_ = os.Remove(path) // left by a process that was killed
	listener, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	context.AfterFunc(l.c.Lifetime(), func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serveHold(conn)
		}
	}()
	return nil
}

func (l *interlock) serveHold(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(l.c.Lifetime(), func() { _ = conn.Close() })()
	outcome := make(chan error, 1)
	l.c.Post(func() { l.acquire("the car is being updated", func(err error) { outcome <- err }) })
	select {
	case <-l.c.Lifetime().Done():
	case err := <-outcome:
		if err != nil {
			_, _ = fmt.Fprintln(conn, err)
			return
		}
		_, _ = fmt.Fprintln(conn, holdAnswer)
		_, _ = io.Copy(io.Discard, conn)
		l.c.Post(l.release)
	}
}
