package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/carctl/carctl/node/launch"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run puts orders through the pipeline, order i with key i%keys. It gives the orders as they came out, once each has.
func run(t *testing.T, orders, keys int, api http.HandlerFunc) (out []int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders", "enriched"))
	check(t, err)
	defer broker.Close()
	server := httptest.NewServer(api)
	defer server.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.ConsumeTopics("enriched"))
	check(t, err)
	defer client.Close()

	in := make([]*kgo.Record, orders)
	for i := range in {
		in[i] = &kgo.Record{Topic: "orders", Key: fmt.Append(nil, i%keys), Value: fmt.Append(nil, i)}
	}
	check(t, client.ProduceSync(ctx, in...).FirstErr())

	conf := filepath.Join(t.TempDir(), "conf.json")
	check(t, os.WriteFile(conf, fmt.Appendf(nil, `{"brokers": [%q], "api": "%s/"}`, broker.ListenAddrs()[0], server.URL), 0o600))
	app.Runtime.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	running, err := app.Start(launch.Flags{Conf: conf})
	check(t, err)
	defer func() { check(t, running.Close()) }()

	for seen := map[int]bool{}; len(seen) < orders; {
		fetches := client.PollFetches(ctx)
		check(t, fetches.Err())
		for r := range fetches.RecordsAll() {
			var got enriched
			check(t, json.Unmarshal(r.Value, &got))
			order, err := strconv.Atoi(got.Value)
			if key := strconv.Itoa(order % keys); err != nil || string(r.Key) != key || got.Detail != "about /"+key {
				t.Fatalf("mixed up: %s has %s", r.Key, r.Value)
			}
			out, seen[order] = append(out, order), true
		}
	}
	return out
}

func TestAThousandInFlightAndNoneMixedUp(t *testing.T) {
	const orders, keys = 3000, 1500
	var calls, waiting atomic.Int32
	full := make(chan struct{})
	release := sync.OnceFunc(func() { close(full) })
	out := run(t, orders, keys, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if n := waiting.Add(1); n == inFlight {
			release()
		} else if n > inFlight {
			t.Error(n, "are in flight")
		}
		select {
		case <-full: // nothing is answered until a thousand wait, and then in any order
			time.Sleep(rand.N(20 * time.Millisecond))
		case <-r.Context().Done():
		}
		waiting.Add(-1)
		fmt.Fprint(w, "about ", r.URL.Path)
	})
	for i, order := range out {
		if order != i {
			t.Fatalf("order %d came out as number %d", order, i)
		}
	}
	if calls.Load() != keys {
		t.Errorf("the API had %d calls for %d keys", calls.Load(), keys)
	}
}

func TestNoneIsLostWhenTheAPIFails(t *testing.T) {
	var refusals atomic.Int32
	run(t, 50, 50, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/20") && refusals.Add(1) <= 4 { // more than the retries, so the pipeline restarts
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "about ", r.URL.Path)
	})
	if refusals.Load() != 5 {
		t.Error("the key was asked for", refusals.Load(), "times")
	}
}
