package main

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

var lookups = bus.NewTopic[string]("lookups")

const keepFor = time.Minute

// cache holds futures and not values, so that lookups of a key that is on its way share one request.
type cache struct {
	API string // a key is appended to it

	c       *runtime.Context
	client  *network.Client
	entries map[string]runtime.Future[string]
}

func (k *cache) Start(c *runtime.Context) error {
	*k = cache{"http://127.0.0.1:8081/", c, network.NewClient(c, network.Options{}), map[string]runtime.Future[string]{}}
	lookups.Subscribe(c, func(m bus.Message[string]) {
		k.lookUp(m.Body).OnDone(func(detail string, err error) {
			if err != nil {
				m.Fail(-1, err.Error())
				return
			}
			m.Reply(detail)
		})
	})
	return c.Config(k)
}

func (k *cache) lookUp(key string) runtime.Future[string] {
	entry, known := k.entries[key]
	if known {
		return entry
	}
	entry = runtime.Retry(k.c, runtime.Retries{}, func() runtime.Future[string] { return k.fetch(key) })
	k.entries[key] = entry
	entry.OnDone(func(_ string, err error) {
		if err != nil {
			delete(k.entries, key)
			return
		}
		k.c.After(keepFor, func() { delete(k.entries, key) })
	})
	return entry
}

func (k *cache) fetch(key string) runtime.Future[string] {
	return runtime.Map(k.client.Get(k.API+url.PathEscape(key)), func(r network.Response) (string, error) {
		if r.Status != http.StatusOK {
			return "", fmt.Errorf("the API answered %d for %q", r.Status, key)
		}
		return string(r.Body), nil
	})
}
