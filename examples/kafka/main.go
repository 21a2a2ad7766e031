// Kafka reads records, looks each one's key up in a cache or else in a slow HTTP
// API, and writes the record with the answer to another topic. A thousand are
// under way at once, and they come out in the order in which they went in.
//
// An offset is committed only when its record, and all before it, have been
// written. After a failure some may be written twice, but none is lost.
//
//	cd examples/kafka && go run . --conf conf.json
package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/carctl/carctl/node/launch"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/stream"
)

const inFlight = 1000

var app = launch.App{Verticles: []launch.Verticle{
	{Spec: runtime.Spec{Name: "cache"}, New: func() runtime.Verticle { return new(cache) }},
	{
		Spec: runtime.Spec{Name: "pipeline", Restart: runtime.Restart{Attempts: runtime.Forever}},
		New: func() runtime.Verticle {
			return &pipeline{Brokers: []string{"127.0.0.1:9092"}, From: "orders", To: "enriched"}
		},
	},
}}

func main() { launch.Main(app) }

type pipeline struct {
	Brokers  []string
	From, To string

	c     *runtime.Context
	kafka *kgo.Client
}

// enriched is what the pipeline writes.
type enriched struct {
	Value  string `json:"value"`
	Detail string `json:"detail"`
}

// job is a record that was read, and the one to write for it.
type job struct{ in, out *kgo.Record }

func (p *pipeline) Start(c *runtime.Context) (err error) {
	if err = c.Config(p); err != nil {
		return err
	}
	p.c = c
	p.kafka, err = kgo.NewClient(kgo.SeedBrokers(p.Brokers...), kgo.ConsumeTopics(p.From), kgo.DefaultProduceTopic(p.To),
		kgo.ConsumerGroup("pipeline"), kgo.AutoCommitMarks(), kgo.FetchMaxWait(time.Second))
	if err != nil {
		return err
	}
	jobs := stream.Parallel(c, &records{c: c, kafka: p.kafka}, inFlight, p.enrich)
	written := stream.Parallel(c, jobs, inFlight, p.write)
	stream.Each(c, written, func(in *kgo.Record) error {
		p.kafka.MarkCommitRecords(in)
		return nil
	}).OnDone(func(_ struct{}, err error) { c.Fail(err) })
	return nil
}

func (p *pipeline) enrich(in *kgo.Record) runtime.Future[job] {
	return runtime.Map(runtime.Ask[string](p.c, lookups, string(in.Key)), func(detail string) (job, error) {
		value, err := json.Marshal(enriched{string(in.Value), detail})
		return job{in, &kgo.Record{Key: in.Key, Value: value}}, err
	})
}

// write turns the client's callback into a future. It does not block, since the client has room for 10,000 records.
func (p *pipeline) write(j job) runtime.Future[*kgo.Record] {
	f, complete := runtime.NewPromise[*kgo.Record](p.c)
	p.kafka.TryProduce(p.c.Lifetime(), j.out, func(_ *kgo.Record, err error) { complete(j.in, err) })
	return f
}

func (p *pipeline) Stop(c *runtime.Context) error {
	stopped := c.Hold()
	runtime.Blocking(c, func(ctx context.Context) (struct{}, error) {
		defer p.kafka.Close()
		return struct{}{}, p.kafka.CommitMarkedOffsets(ctx)
	}).OnDone(func(_ struct{}, err error) { stopped(err) })
	return nil
}

// records is a consumer as a source. It polls only when the stream wants more.
type records struct {
	c      *runtime.Context
	kafka  *kgo.Client
	polled []*kgo.Record
}

func (r *records) Read() runtime.Future[*kgo.Record] {
	if len(r.polled) > 0 {
		first := r.polled[0]
		r.polled = r.polled[1:]
		return runtime.Completed(r.c, first, nil)
	}
	poll := runtime.Blocking(r.c, func(ctx context.Context) ([]*kgo.Record, error) {
		fetches := r.kafka.PollRecords(ctx, inFlight)
		return fetches.Records(), fetches.Err()
	})
	return runtime.Then(poll, func(polled []*kgo.Record) runtime.Future[*kgo.Record] {
		r.polled = polled
		return r.Read()
	})
}

// Close leaves the client to the pipeline's Stop.
func (r *records) Close() {}
