package sensor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/blackjack/webcam"
)

// Camera implements [Devices].
func (Hardware) Camera(c CameraConfig, to Sink[[]byte]) (io.Closer, error) {
	if c.Model == USBCamera {
		return openWebcam(c, to)
	}
	return startRpicam(c, to)
}

// capture runs a camera until it fails or is closed. Closing waits until the camera is free.
func capture(ctx context.Context, cancel func(), to Sink[[]byte], run func() error) io.Closer {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := run(); ctx.Err() == nil {
			to.Lost(err)
		}
	}()
	return closerFunc(func() error {
		cancel()
		<-ended
		return nil
	})
}

func startRpicam(c CameraConfig, to Sink[[]byte]) (io.Closer, error) {
	ctx, cancel := context.WithCancel(context.Background())
	command := exec.CommandContext(ctx, "rpicam-vid", "-t", "0", "-n", "--verbose=0", "--codec", "mjpeg", "--flush", "-o", "-",
		"--width", strconv.Itoa(c.Width), "--height", strconv.Itoa(c.Height), "--framerate", strconv.Itoa(c.FPS))
	if c.UpsideDown {
		command.Args = append(command.Args, "--rotation", "180")
	}
	var complaints lastWords
	command.Stdout, command.Stderr, command.WaitDelay = sinkWriter{to}, &complaints, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // or a hung one would keep the camera
	if err := command.Start(); err != nil {
		cancel()
		return nil, fmt.Errorf("cannot start the Pi camera (%w); run `sudo apt install rpicam-apps-lite`", err)
	}
	return capture(ctx, cancel, to, func() error {
		_ = command.Wait() // it never ends by design, so any end is a failure
		return fmt.Errorf("rpicam-vid ended with %v, saying %q; check the ribbon cable with `rpicam-hello --list-cameras`", command.ProcessState, complaints.line())
	}), nil
}

type sinkWriter struct{ to Sink[[]byte] }

func (w sinkWriter) Write(data []byte) (int, error) {
	w.to.Put(bytes.Clone(data))
	return len(data), nil
}

// lastWords keeps the end of what is written to it.
type lastWords []byte

func (w *lastWords) Write(data []byte) (int, error) {
	*w = append(*w, data...)
	*w = (*w)[max(len(*w)-160, 0):]
	return len(data), nil
}

func (w *lastWords) line() string {
	text := strings.TrimSpace(string(*w))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

const formatMJPEG webcam.PixelFormat = 'M' | 'J'<<8 | 'P'<<16 | 'G'<<24

func openWebcam(c CameraConfig, to Sink[[]byte]) (io.Closer, error) {
	camera, err := webcam.OpenWithCloseOnExec(c.Device)
	if err != nil {
		return nil, fmt.Errorf("cannot open the camera %s (%w); plug it in, check device under [sensors.camera], and that this user is in the group video", c.Device, err)
	}
	if err := startWebcam(camera, c); err != nil {
		camera.Close()
		return nil, fmt.Errorf("cannot start the camera %s: %w", c.Device, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	return capture(ctx, cancel, to, func() (err error) {
		defer camera.Close()
		for err == nil && ctx.Err() == nil {
			err = passFrame(camera, to)
		}
		return fmt.Errorf("lost the camera %s (%w); check its cable", c.Device, err)
	}), nil
}

func startWebcam(camera *webcam.Webcam, c CameraConfig) error {
	format, _, _, err := camera.SetImageFormat(formatMJPEG, uint32(c.Width), uint32(c.Height)) // the nearest size that it has
	switch {
	case err != nil:
		return fmt.Errorf("%w; stop any other program that is using it", err)
	case format != formatMJPEG:
		return errors.New("it cannot send MJPEG; use a camera that can")
	}
	_ = camera.SetFramerate(float32(c.FPS)) // some cameras have only one
	if err := camera.SetBufferCount(3); err != nil {
		return err
	}
	return camera.StartStreaming()
}

func passFrame(camera *webcam.Webcam, to Sink[[]byte]) error {
	const waitSeconds = 1
	err := camera.WaitForFrame(waitSeconds)
	if _, late := errors.AsType[*webcam.Timeout](err); late {
		return nil // the driver decides when silence is a fault
	} else if err != nil {
		return err
	}
	frame, index, err := camera.GetFrame()
	if errors.Is(err, syscall.EAGAIN) {
		return nil
	} else if err != nil {
		return err
	}
	to.Put(bytes.Clone(frame))
	return camera.ReleaseFrame(index)
}
