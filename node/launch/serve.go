package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/carctl/carctl/bus/bridge"
	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/node/module"
	"github.com/carctl/carctl/node/placement"
	"github.com/carctl/carctl/runtime"
)

func (r *Running) bridgeOptions() bridge.Options {
	var permits []bridge.Permit
	for _, pattern := range r.flags.Permit {
		permits = append(permits, bridge.Permit{Regex: pattern})
	}
	o := r.app.Bridge
	o.Inbound, o.Outbound = slices.Concat(o.Inbound, permits), slices.Concat(o.Outbound, permits)
	return o
}

// serve opens the ports, and returns the lines that tell of them.
func (r *Running) serve(ctx context.Context) (lines string, err error) {
	f := r.flags
	if !f.networked() && f.TCP == "" {
		return "", nil
	}
	if r.app.Secret == "" {
		if r.app.Secret, err = node.LoadSecret(); err != nil {
			return "", err
		}
	}
	if f.networked() {
		if err := r.startNode(ctx); err != nil {
			return "", err
		}
		lines = r.describeNode()
	}
	if f.TCP != "" {
		tcp, err := bridge.New(r.Runtime.Bus(), r.bridgeOptions())
		if err != nil {
			return "", err
		}
		r.onClose(func() error {
			tcp.Close()
			return nil
		})
		address, err := tcp.ListenTCP(f.TCP, r.app.Secret)
		if err != nil {
			return "", err
		}
		lines += fmt.Sprintf("The TCP bridge is at %s\n", address)
	}
	return lines, nil
}

func (r *Running) startNode(ctx context.Context) error {
	r.plans = module.NewService(r.host, r.app.Secret, r.roster)
	n, err := node.Start(r.Runtime.Bus(), node.Options{
		Name: cmp.Or(r.flags.Name, node.MachineName()), Listen: string(r.flags.Listen), Secret: r.app.Secret,
		Bridge: r.bridgeOptions(), Routes: r.app.Routes, Page: r.app.Page,
		Cluster: &node.ClusterOptions{
			Identity: node.Identity{Version: r.app.Version, About: map[string]string{aboutPlans: r.plans.ID()}, Log: r.log},
			Form:     r.flags.Cluster, Join: r.flags.Join,
		},
	})
	if err != nil {
		return err
	}
	r.Node = n
	closed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r.onClose(func() error {
		cancel()
		return n.Close()
	})
	go func() {
		if err := <-n.Failed(); closed.Err() == nil {
			r.fail(err)
		}
	}()
	return r.reportCluster()
}

// reportCluster publishes cluster.state on this node.
func (r *Running) reportCluster() error {
	planner, cluster := new(placement.Planner), r.Node.Cluster()
	planner.Links = func() []placement.Link {
		planner.Self = cluster.Self() // which may gain a suffix at any join
		return placement.LinksOf(cluster)
	}
	_, err := r.Runtime.Deploy(runtime.Spec{Name: "placement"}, runtime.Use(planner))
	return err
}

// aboutPlans is the key under which a node tells its cluster where it takes plans.
const aboutPlans = "plans"

func (r *Running) roster() (self string, peers []module.Peer) {
	for _, m := range r.Node.Cluster().Members() {
		peers = append(peers, module.Peer{Name: m.Name, Service: m.About[aboutPlans]})
	}
	return r.Node.Cluster().Self(), peers
}

// acceptPlans comes last, so that no plan is overwritten by the command line's.
func (r *Running) acceptPlans() error {
	if r.Node == nil {
		return nil
	}
	d, err := r.Runtime.Deploy(runtime.Spec{Name: "modules", Worker: true}, runtime.Use(r.plans))
	if err == nil {
		r.onClose(d.Undeploy)
		r.Node.Handle("POST "+module.Route, r.plans)
	}
	return err
}

// describeNode shows the secret only on a terminal, and never in a log.
func (r *Running) describeNode() string {
	if file, ok := r.app.Stdout.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return fmt.Sprintf("The bridge is at http://%s/eventbus (add ?token= and the secret, which `carctl pair` shows).\n", r.Node.Address())
	}
	lines := fmt.Sprintf("The bridge is at %s\n", r.Node.BridgeURL())
	if r.app.Page != nil {
		lines += fmt.Sprintf("The page is at %s\n", r.Node.Link())
	}
	return lines
}
