package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/internal/pi/paired"
	"github.com/carctl/carctl/node/inspect"
)

// busCommands use a running node's bus.
type busCommands struct {
	Bus struct {
		List    busListCommand    `cmd:"" help:"List a node's addresses, and who listens to them."`
		Watch   busWatchCommand   `cmd:"" help:"Print the messages to some addresses."`
		Publish busPublishCommand `cmd:"" help:"Give a message to every consumer of an address."`
		Send    busSendCommand    `cmd:"" help:"Give a message to one consumer of an address."`
		Request busRequestCommand `cmd:"" help:"Send a request, and print its reply."`
		Trace   busTraceCommand   `cmd:"" help:"Wait for a request to an address, and print the chain that it causes."`

		Node busNode `default:"127.0.0.1:8080" placeholder:"NAME|HOST:PORT" help:"A paired car, or any node. Default: ${default}."`
	} `cmd:"" help:"Use a running node's bus from the shell."`
}

// busNode is the --node flag.
type busNode string

// with calls use with each token that may open the node, until one does.
func (n busNode) with(ctx context.Context, use func(inspect.Client) error) error {
	address, tokens, err := paired.Reach(ctx, nil, string(n))
	if err != nil {
		return err
	}
	for _, token := range tokens {
		if err = use(inspect.Client{Address: address, Token: token}); !errors.Is(err, inspect.ErrUnpaired) {
			return err
		}
	}
	return fmt.Errorf("%s: %w; pair with `carctl pair LINK`, or use its CARCTL_HOME or CARCTL_TOKEN", address, err)
}

type busListCommand struct {
	All  bool `help:"Also list the declared addresses that are not in use."`
	JSON bool `help:"Print JSON."`
}

func (l busListCommand) Run(ctx context.Context, root *commands) error {
	return root.Bus.Node.with(ctx, func(c inspect.Client) error {
		addresses, err := c.Addresses(ctx)
		if err != nil {
			return err
		}
		addresses = slices.DeleteFunc(addresses, func(a inspect.Address) bool { return !a.InUse && !l.All })
		if l.JSON {
			return json.NewEncoder(os.Stdout).Encode(addresses)
		}
		return inspect.WriteAddresses(os.Stdout, addresses)
	})
}

type busWatchCommand struct {
	Addresses []string `arg:"" name:"address" help:"An address, or a pattern such as 'sensor.*'."`
	Count     uint     `short:"n" placeholder:"N" help:"End after this many messages."`
	JSON      bool     `help:"Print each message as a line of JSON, with its headers."`
}

func (w busWatchCommand) Run(ctx context.Context, root *commands) error {
	err := root.Bus.Node.with(ctx, func(c inspect.Client) error {
		watcher, err := c.Watch(ctx, w.Addresses...)
		if err != nil {
			return err
		}
		defer watcher.Close()
		fmt.Fprintf(os.Stderr, "Watching %s on %s.\n", strings.Join(w.Addresses, ", "), c.Address)
		for n := uint(0); err == nil && (w.Count == 0 || n < w.Count); n++ {
			err = w.printNext(watcher)
		}
		return err
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w busWatchCommand) printNext(watcher *inspect.Watcher) error {
	s, err := watcher.Next()
	if err != nil {
		return err
	}
	if s.Missed > 0 {
		fmt.Fprintf(os.Stderr, "Missed %d messages, which came faster than they were read.\n", s.Missed)
	}
	if w.JSON {
		return json.NewEncoder(os.Stdout).Encode(s)
	}
	_, err = fmt.Println(s)
	return err
}

// busMessage is what the commands that send have in common.
type busMessage struct {
	Address string            `arg:""`
	Body    string            `arg:"" optional:"" default:"{}" help:"JSON, or plain text, or - for standard input. Default: {}."`
	Header  map[string]string `short:"H" mapsep:"none" placeholder:"NAME=VALUE" help:"A header. May be repeated."`
}

func (m busMessage) Validate() error {
	_, err := inspect.ParseBody(m.Body)
	return cmp.Or(inspect.CheckAddress(m.Address), err)
}

func (m busMessage) deliver(ctx context.Context, to busNode, message inspect.Message) (outcome inspect.Outcome, err error) {
	if m.Body == "-" {
		text, err := io.ReadAll(io.LimitReader(os.Stdin, inspect.MaxMessageBytes+1))
		if err != nil {
			return outcome, err
		}
		m.Body = string(bytes.TrimRight(text, "\r\n"))
	}
	if message.Body, err = inspect.ParseBody(m.Body); err != nil {
		return outcome, err
	}
	message.Address, message.Headers = m.Address, bus.Headers{}
	for name, value := range m.Header {
		message.Headers[name] = []string{value}
	}
	err = to.with(ctx, func(c inspect.Client) (err error) {
		outcome, err = c.Deliver(ctx, message)
		return err
	})
	return outcome, err
}

type busPublishCommand struct{ busMessage }

func (p busPublishCommand) Run(ctx context.Context, root *commands) error {
	_, err := p.deliver(ctx, root.Bus.Node, inspect.Message{Verb: inspect.Publish})
	return err
}

type busSendCommand struct{ busMessage }

func (s busSendCommand) Run(ctx context.Context, root *commands) error {
	_, err := s.deliver(ctx, root.Bus.Node, inspect.Message{Verb: inspect.Send})
	return err
}

type busRequestCommand struct {
	busMessage
	Timeout time.Duration `default:"30s" help:"How long to wait for the reply. Default: ${default}."`
	Trace   bool          `help:"Also print the requests that this one causes, on every node."`
}

func (r busRequestCommand) Validate() error {
	return cmp.Or(r.busMessage.Validate(), inspect.CheckTimeout(r.Timeout))
}

func (r busRequestCommand) Run(ctx context.Context, root *commands) error {
	outcome, err := r.deliver(ctx, root.Bus.Node, inspect.Message{Verb: inspect.Request, Timeout: r.Timeout, Trace: r.Trace})
	if err == nil {
		fmt.Printf("%s\n", outcome.Reply)
	}
	return errors.Join(err, inspect.WriteTrace(os.Stdout, outcome.Trace))
}

type busTraceCommand struct {
	Address string        `arg:""`
	Timeout time.Duration `default:"30s" help:"How long to wait for the request and its end. Default: ${default}."`
}

func (t busTraceCommand) Validate() error {
	return cmp.Or(inspect.CheckAddress(t.Address), inspect.CheckTimeout(t.Timeout))
}

func (t busTraceCommand) Run(ctx context.Context, root *commands) error {
	return root.Bus.Node.with(ctx, func(c inspect.Client) error {
		steps, err := c.TraceNext(ctx, t.Address, t.Timeout)
		return errors.Join(err, inspect.WriteTrace(os.Stdout, steps))
	})
}
