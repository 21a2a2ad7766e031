package placement

import "github.com/carctl/carctl/bus/cluster"

// LinksOf lists the other nodes of a cluster, which may be nil, for a [Planner].
func LinksOf(c *cluster.Cluster) (links []Link) {
	if c == nil {
		return nil
	}
	for _, m := range c.Members() {
		links = append(links, Link{Node: m.Name, RoundTrip: m.RoundTrip, Silence: m.Silent})
	}
	return links
}
