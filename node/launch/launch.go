// Package launch makes a program of some verticles. It is all that `carctl run`
// is, and what your own main calls to get the same flags, scripts, deployment
// files, bridge, metrics, cluster and graceful shutdown. It links no car code.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/module"
	"github.com/carctl/carctl/runtime"
)

// Verticle is a Go verticle that the command line, manifests and deployment files
// can list by its Spec's name. The rest of the Spec gives its defaults.
type Verticle = module.Named

// App is what a program adds to `carctl run`. The zero value adds nothing.
type App struct {
	// Verticles all run, in order, if the command line names nothing.
	Verticles []Verticle
	// Bridge has permits beside those of --permit, and the hook that authorises each message.
	Bridge bridge.Options
	// Routes are more HTTP patterns for --listen. They need the secret.
	Routes map[string]http.Handler
	// Page serves every other path there, without the secret.
	Page http.Handler
	// Secret defaults to [node.LoadSecret], which is called only if a port is opened.
	Secret string
	// Version is the program's release, such as v1.2.3. Nodes with incompatible ones refuse each other.
	Version string
	Runtime runtime.Options
	// Stdout receives the addresses that are opened, and what scripts print. The default is [os.Stdout].
	Stdout io.Writer
}

// Main parses the command line, runs the app until it is interrupted, and exits:
// with 0 after a clean stop, 1 after a failure, and 2 for wrong usage. A second
// interrupt does not wait for the verticles to stop.
func Main(app App) {
	var flags Flags
	parser := kong.Must(&flags, kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if _, err := parser.Parse(os.Args[1:]); err != nil {
		parser.Errorf("%v; see --help", err)
		os.Exit(2)
	}
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, restore)
	if err := app.Run(ctx, flags); err != nil {
		parser.Errorf("%v", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Run runs the app until ctx ends or something fails for good, and then stops it.
func (app App) Run(ctx context.Context, flags Flags) error {
	r, err := app.start(ctx, flags)
	if err != nil {
		if ctx.Err() != nil {
			return nil // interrupted while it started
		}
		return err
	}
	select {
	case <-ctx.Done():
	case err = <-r.Failed():
	}
	return errors.Join(err, r.Close())
}

// Running is an app that has started.
type Running struct {
	Runtime *runtime.Runtime
	// Node is nil without --listen, --cluster and --join.
	Node *node.Node

	app      App
	flags    Flags
	log      *slog.Logger
	host     *module.Host
	plans    *module.Service // nil without a Node
	failed   chan error
	closers  []func() error
	closing  sync.Once
	closeErr error
}

// Start opens the app's ports and deploys its verticles. With Watch, those that
// fail to start are only logged, and scripts start in the background.
func (app App) Start(flags Flags) (*Running, error) { return app.start(context.Background(), flags) }

func (app App) start(ctx context.Context, flags Flags) (*Running, error) {
	if err := flags.Validate(); err != nil {
		return nil, err
	}
	app.Stdout = cmp.Or[io.Writer](app.Stdout, os.Stdout)
	r := &Running{Runtime: runtime.New(app.Runtime), app: app, flags: flags, log: cmp.Or(app.Runtime.Log, slog.Default()), failed: make(chan error, 1)}
	r.host = &module.Host{Runtime: r.Runtime, Named: app.Verticles, Scripts: r.scriptOptions(r.logError), Log: r.log}
	if !flags.Watch {
		r.host.OnFailure = r.fail
	}
	announce, err := r.serve(ctx)
	if err == nil {
		err = r.deploy(ctx)
	}
	if err == nil {
		err = r.acceptPlans()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	fmt.Fprint(app.Stdout, announce)
	return r, nil
}

func (r *Running) fail(err error) {
	select {
	case r.failed <- err:
	default:
	}
}

// Failed yields the first error that the app cannot go on from.
func (r *Running) Failed() <-chan error { return r.failed }

func (r *Running) onClose(release func() error) { r.closers = append(r.closers, release) }

// Close undoes the start, last step first. The verticles stop while the bridge
// and the cluster are still there to hear them.
func (r *Running) Close() error {
	r.closing.Do(func() {
		for _, release := range slices.Backward(r.closers) {
			r.closeErr = errors.Join(r.closeErr, release())
		}
		r.closeErr = errors.Join(r.closeErr, r.Runtime.Close())
	})
	return r.closeErr
}
