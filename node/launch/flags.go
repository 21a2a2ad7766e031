package launch

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"

	"github.com/carctl/carctl/node/module"
	"github.com/carctl/carctl/node/script"
)

// Flags are the command line of `carctl run`, and of any program that calls
// [Main]. The zero value opens no port and sends nothing to the network.
type Flags struct {
	Files     []string `arg:"" optional:"" name:"file" help:"A .js or .py script, an executable, a module's folder or zip, a deployment file, or the name of a Go verticle."`
	Conf      string   `placeholder:"FILE" help:"A JSON or TOML file of config for the verticles."`
	Instances int      `placeholder:"N" help:"Run this many of each verticle."`
	Worker    bool     `help:"Run the verticles as workers, which may block."`
	Watch     bool     `help:"Reload what is saved. A version that fails to start leaves the old one running."`
	Python    string   `placeholder:"PROGRAM" help:"The interpreter for .py files. Default: CARCTL_PYTHON, or else python3."`

	Listen Address  `placeholder:"HOST:PORT" help:"Serve the Vert.x bridge at /eventbus, and /metrics, on this address. Other nodes can join there."`
	TCP    string   `name:"tcp" placeholder:"[HOST:]PORT" help:"Open a Vert.x TCP bridge, on loopback unless a host is given."`
	Permit []string `sep:"none" placeholder:"REGEX" help:"Let the addresses that this matches whole through the bridges, both ways. May be repeated."`

	Cluster bool   `help:"Form a cluster with the nodes on this network that have the same secret."`
	Join    string `placeholder:"NAME|HOST:PORT" help:"Join this node's cluster. With an address, no multicast is sent."`
	Name    string `placeholder:"NAME" help:"What other nodes call this one. Default: the machine's name."`
}

// Address is a flag that takes HOST:PORT.
type Address string

// Validate checks the form of the address.
func (a Address) Validate() error {
	if _, _, err := net.SplitHostPort(string(a)); err != nil {
		return errors.New("give HOST:PORT, such as 127.0.0.1:8080, or :8080 for every interface")
	}
	return nil
}

// Validate reports wrong usage.
func (f Flags) Validate() error {
	for _, pattern := range f.Permit {
		if _, err := regexp.Compile(pattern); err != nil {
			return fmt.Errorf("--permit: %w", err)
		} else if pattern == "" {
			return errors.New("--permit is empty; to allow every address, give '.*'")
		}
	}
	all := func(is func(string) bool) bool {
		return len(f.Files) > 0 && !slices.ContainsFunc(f.Files, func(file string) bool { return !is(file) })
	}
	switch {
	case f.Instances < 0 || f.Instances > module.MaxInstances:
		return fmt.Errorf("--instances is %d, and must be from 1 to %d", f.Instances, module.MaxInstances)
	case len(f.Permit) > 0 && f.Listen == "" && f.TCP == "":
		return errors.New("--permit needs a bridge; add --listen HOST:PORT or --tcp PORT")
	case f.Conf != "" && all(module.IsDeploymentFile):
		return errors.New("--conf does not reach what a deployment file lists; write the config in that file")
	case (f.Instances > 0 || f.Worker) && all(isOnDiskAndNoScript):
		return errors.New("--instances and --worker are for scripts and Go verticles; a manifest or a deployment file has its own keys for them")
	}
	return nil
}

func isOnDiskAndNoScript(file string) bool {
	return !script.Is(file) && !script.IsProgram(file) && exists(file)
}

// Idle reports whether the flags give a node nothing to run and no way to be reached.
func (f Flags) Idle() bool { return len(f.Files) == 0 && f.TCP == "" && !f.networked() }

func (f Flags) networked() bool { return f.Listen != "" || f.Cluster || f.Join != "" }
