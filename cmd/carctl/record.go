package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/carctl/carctl/node/inspect"
	"github.com/carctl/carctl/record"
	"github.com/carctl/carctl/topic"
)

// recordCommands make recordings.
type recordCommands struct {
	Record recordCommand `cmd:"" help:"Record a running car until Ctrl-C, and fetch the file."`
}

// recordCommand has the car do the recording, so that bad Wi-Fi leaves no gaps.
type recordCommand struct {
	Topics   []string      `arg:"" optional:"" name:"topic" help:"Addresses, or patterns such as 'sensor.*'. Default: all that a drive is made of."`
	Node     busNode       `default:"127.0.0.1:8080" placeholder:"NAME|HOST:PORT" help:"A paired car, or a simulator. Default: ${default}."`
	Out      string        `short:"o" placeholder:"FILE.mcap" help:"A new file for the copy. Default: NAME.mcap, in this folder."`
	Name     string        `help:"What the car calls the recording. Default: the date and time."`
	For      time.Duration `placeholder:"TIME" help:"End after this long, such as 30s or 5m."`
	NoCamera bool          `help:"Leave the camera's pictures out."`
}

func (c recordCommand) Validate() error {
	if c.For < 0 {
		return errors.New("--for must be a time such as 30s")
	}
	return nil
}

func (c recordCommand) Run(ctx context.Context) error {
	part, err := c.prepare()
	if err != nil {
		return err
	}
	defer func() { _, _ = part.Close(), os.Remove(part.Name()) }()
	return c.Node.with(ctx, func(car inspect.Client) error {
		name, err := c.begin(ctx, car)
		if err != nil {
			return err
		}
		cutShort := c.follow(ctx, car, name)
		// The first Ctrl-C ended the recording. Another gives up on the copy.
		ctx, release := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt, syscall.SIGTERM)
		defer release()
		if cutShort == nil {
			if _, err := askCar[topic.Recording](ctx, car, topic.RecordStop.Address(), topic.Empty{}); err != nil {
				return fmt.Errorf("%w\nThe car may still be recording %s; stop it and download it in the page", err, name)
			}
		}
		if err := c.fetch(ctx, car, name, part); err != nil {
			return fmt.Errorf("%w\nThe car still has %s; download it in the page", err, name)
		}
		if errors.Is(cutShort, errEndedElsewhere) {
			return nil
		}
		return cutShort
	})
}

// target returns the path for the copy, which never replaces a file.
func (c recordCommand) target(name string) (string, error) {
	file := cmp.Or(c.Out, strings.TrimSuffix(filepath.Base(name), ".mcap")+".mcap")
	if _, err := os.Lstat(file); err == nil {
		return "", fmt.Errorf("%s exists already", file)
	}
	return file, nil
}

// prepare finds out before the drive whether the copy can be saved.
func (c recordCommand) prepare() (*os.File, error) {
	if _, err := c.target(c.Name); err != nil {
		return nil, fmt.Errorf("%w; give --out a new file", err)
	}
	part, err := os.CreateTemp(filepath.Dir(c.Out), ".carctl-*.part")
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w; give --out a file in another folder", filepath.Dir(c.Out), errors.Unwrap(err))
	}
	return part, nil
}

func askCar[T any](ctx context.Context, car inspect.Client, address string, body any) (reply T, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return reply, err
	}
	outcome, err := car.Deliver(ctx, inspect.Message{Verb: inspect.Request, Address: address, Body: encoded})
	if err != nil {
		return reply, err
	}
	return reply, json.Unmarshal(outcome.Reply, &reply)
}

func (c recordCommand) begin(ctx context.Context, car inspect.Client) (name string, err error) {
	addresses, err := car.Addresses(ctx)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(addresses, func(a inspect.Address) bool { return a.Address == topic.RecordStart.Address() && len(a.Consumers) > 0 }) {
		return "", fmt.Errorf("%s is not a car; record `carctl drive` or `carctl sim`", car.Address)
	}
	request := topic.RecordRequest{Name: c.Name, Topics: c.Topics, NoCamera: c.NoCamera}
	made, err := askCar[topic.Recording](context.WithoutCancel(ctx), car, topic.RecordStart.Address(), request)
	if err == nil {
		fmt.Fprintf(os.Stderr, "Recording %s on %s. Press Ctrl-C to end.\n", made.Name, car.Address)
	}
	return made.Name, err
}

var errEndedElsewhere = errors.New("someone else ended the recording")

// follow shows progress until it is time to stop. It returns an error if the recording ends before that.
func (c recordCommand) follow(ctx context.Context, car inspect.Client, name string) error {
	if c.For > 0 {
		var release func()
		ctx, release = context.WithTimeout(ctx, c.For)
		defer release()
	}
	for ctx.Err() == nil {
		if err := showRecording(ctx, car, name); err != nil {
			return err
		}
		select { // the car records on while the link is down
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return nil
}

// showRecording returns nil when it can watch no longer.
func showRecording(ctx context.Context, car inspect.Client, name string) error {
	watcher, err := car.Watch(ctx, topic.RecordStatus.Address())
	if err != nil {
		return nil //nolint:nilerr // tried again
	}
	defer watcher.Close()
	for shown := time.Now(); ; {
		var status topic.Recorder
		seen, err := watcher.Next()
		switch {
		case err != nil || json.Unmarshal(seen.Body, &status) != nil:
			if ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, "The link to the car is lost. Trying again.")
			}
			return nil
		case status.Active == nil && status.Problem != "":
			return errors.New(status.Problem)
		case status.Active == nil || status.Active.Name != name:
			return errEndedElsewhere
		case time.Since(shown) >= 5*time.Second:
			shown = time.Now()
			fmt.Fprintf(os.Stderr, "[%.0f s] %.1f MB\n", status.Active.Seconds, float64(status.Active.Bytes)/1e6)
		}
	}
}

func (c recordCommand) fetch(ctx context.Context, car inspect.Client, name string, part *os.File) error {
	if err := cmp.Or(download(ctx, car, name, part), part.Sync(), part.Close()); err != nil {
		return err
	}
	file, err := c.target(name)
	if err == nil {
		err = os.Rename(part.Name(), file)
	}
	if err != nil {
		return err
	}
	fmt.Println(file)
	return c.describe(file)
}

func download(ctx context.Context, car inspect.Client, name string, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+car.Address+"/recordings/"+url.PathEscape(name)+".mcap", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+car.Token)
	response, err := new(http.Transport).RoundTrip(request) // no proxy, which would be shown the secret
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the car answers the download with %s", response.Status)
	}
	progress := showProgress("fetching " + name)
	for copied := int64(0); ; {
		n, err := io.CopyN(to, response.Body, 1<<18)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if copied += n; response.ContentLength > 0 {
			progress(float64(copied) / float64(response.ContentLength))
		}
	}
}

func (c recordCommand) describe(file string) error {
	r, err := record.Open(file)
	if err != nil {
		return err
	}
	defer r.Close()
	summary, messages := r.Summary(), 0
	for _, n := range summary.Counts {
		messages += n
	}
	fmt.Fprintf(os.Stderr, "Saved %d messages, over %.1f s. The car keeps its copy.\n", messages, (summary.End - summary.Start).Seconds())
	if summary.Dropped > 0 {
		fmt.Fprintf(os.Stderr, "The car had to leave %d messages out.\n", summary.Dropped)
	}
	for _, wanted := range c.Topics {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(summary.Counts)), record.Matcher(wanted)) {
			fmt.Fprintf(os.Stderr, "Nothing came on %s. `carctl bus list --all` shows the addresses.\n", wanted)
		}
	}
	return nil
}
