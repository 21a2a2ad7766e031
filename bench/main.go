// Bench runs carctl's bus and its peers on the same work, interleaved, and
// prints their medians and ratios.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
)

// sample is the 24-byte body of every message.
type sample struct{ A, B, C float64 }

// contender does each kind of work through its public API, on default settings.
type contender struct {
	name string
	// fanOut returns a function that gets one message to each of the counters.
	fanOut func(counters []*counter) (send func(sample), stop func())
	// roundTrips makes n requests, one after another, from one actor to another.
	roundTrips func(n int)
}

func main() {
	rounds := flag.Int("rounds", 7, "interleaved rounds, of which the median is shown")
	messages := flag.Int("messages", 4_000_000, "deliveries in each round")
	flag.Parse()

	contenders := []contender{carctl, protoActor, channels}
	works := []struct {
		name string
		run  func(contender) result
	}{
		{"send", func(c contender) result { return stream(c, 1, *messages) }},
		{"publish to 8", func(c contender) result { return stream(c, 8, *messages/4) }},
		{"request/reply", func(c contender) result { return measure(*messages/8, c.roundTrips) }},
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "work\tpeer\tmillion/s\tallocations\tcarctl is")
	for _, work := range works {
		results := make([][]result, len(contenders))
		for range *rounds {
			for i, c := range contenders {
				results[i] = append(results[i], work.run(c))
			}
		}
		for i, c := range contenders {
			r := median(results[i])
			fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f\t%.2fx\n", work.name, c.name, r.rate/1e6, r.allocations, median(results[0]).rate/r.rate)
		}
	}
	table.Flush()
}

func median(results []result) result {
	slices.SortFunc(results, func(a, b result) int { return int(a.rate - b.rate) })
	return results[len(results)/2]
}
