package node

import (
	"net/http"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var (
	consumersMetric = prometheus.NewDesc("carctl_bus_consumers", "Consumers of an address.", []string{"address"}, nil)
	droppedMetric   = prometheus.NewDesc("carctl_bus_dropped_total", "Messages that an address's mailboxes dropped.", []string{"address"}, nil)
	socketsMetric   = prometheus.NewDesc("carctl_bridge_connections", "Open sockets of the bridge.", nil, nil)
)

func (n *Node) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), prometheus.CollectorFunc(func(metrics chan<- prometheus.Metric) {
		metrics <- prometheus.MustNewConstMetric(socketsMetric, prometheus.GaugeValue, float64(n.bridge.Connections()))
		for _, s := range n.bus.Stats() {
			if utf8.ValidString(s.Address) { // as a label must be
				metrics <- prometheus.MustNewConstMetric(consumersMetric, prometheus.GaugeValue, float64(s.Consumers), s.Address)
				metrics <- prometheus.MustNewConstMetric(droppedMetric, prometheus.CounterValue, float64(s.Dropped), s.Address)
			}
		}
	}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
