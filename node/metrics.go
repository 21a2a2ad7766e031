package node

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/carctl/carctl/bus"
)

const (
	// Each label keeps the first values that it meets. Later ones share otherLabel.
	maxAddressLabels = 300
	maxLoopLabels    = 100
	otherLabel       = "(other)"

	lagPeriod = 100 * time.Millisecond
)

var (
	byAddress       = []string{"address"}
	consumersMetric = prometheus.NewDesc("carctl_bus_consumers", "Consumers of an address.", byAddress, nil)
	droppedMetric   = prometheus.NewDesc("carctl_bus_dropped_total", "Messages that an address's mailboxes dropped.", byAddress, nil)
	depthMetric     = prometheus.NewDesc("carctl_bus_mailbox_depth", "Messages that wait in an address's mailboxes.", byAddress, nil)
	handlerMetric   = prometheus.NewDesc("carctl_bus_handler_seconds", "Time in an address's handlers, sampled at high rates.", byAddress, nil)
	socketsMetric   = prometheus.NewDesc("carctl_bridge_connections", "Open sockets of the bridge.", nil, nil)
)

// labels bounds the values of a label.
type labels struct {
	limit int
	known sync.Map
	mu    sync.Mutex
	count int
}

func (l *labels) of(value string) string {
	if _, known := l.known.Load(value); known {
		return value
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count >= l.limit || !utf8.ValidString(value) {
		return otherLabel
	}
	l.count++
	l.known.Store(value, nil)
	return value
}

// metrics serves Prometheus. Loops are probed from the first scrape until ctx
// ends, so a node that nobody scrapes does no work for it.
func (n *Node) metrics(ctx context.Context) http.Handler {
	addresses, loops := &labels{limit: maxAddressLabels}, &labels{limit: maxLoopLabels}
	lag := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "carctl_loop_lag_seconds", Help: "How long new work waits for an event loop.",
		Buckets: []float64{.0001, .001, .005, .02, .1, .25, 1},
	}, []string{"loop"})
	lag.WithLabelValues(loops.of("shared"))
	watchLag := sync.OnceFunc(func() {
		go n.bus.WatchLag(ctx, lagPeriod, func(owner string, d time.Duration) {
			lag.WithLabelValues(loops.of(cmp.Or(owner, "shared"))).Observe(d.Seconds())
		})
	})
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), lag, prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		metrics <- prometheus.MustNewConstMetric(socketsMetric, prometheus.GaugeValue, float64(n.bridge.Connections()))
	}), busCollector{n.bus, addresses})
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		watchLag()
		scrape.ServeHTTP(w, r)
	})
}

type busCollector struct {
	bus       *bus.Bus
	addresses *labels
}

func (busCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{consumersMetric, droppedMetric, depthMetric, handlerMetric} {
		descriptions <- d
	}
}

func (c busCollector) Collect(metrics chan<- prometheus.Metric) {
	sums := map[string]bus.Load{}
	for _, load := range c.bus.Loads() {
		label := c.addresses.of(load.Address)
		sum := sums[label]
		sum.Consumers += load.Consumers
		sum.Dropped += load.Dropped
		sum.Waiting += load.Waiting
		sum.Handled += load.Handled
		sum.Busy += load.Busy
		sums[label] = sum
	}
	for label, sum := range sums {
		metrics <- prometheus.MustNewConstMetric(consumersMetric, prometheus.GaugeValue, float64(sum.Consumers), label)
		metrics <- prometheus.MustNewConstMetric(droppedMetric, prometheus.CounterValue, float64(sum.Dropped), label)
		metrics <- prometheus.MustNewConstMetric(depthMetric, prometheus.GaugeValue, float64(sum.Waiting), label)
		metrics <- prometheus.MustNewConstSummary(handlerMetric, sum.Handled, sum.Busy.Seconds(), nil, label)
	}
}
