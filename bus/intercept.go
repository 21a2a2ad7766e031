package bus

import (
	"maps"
	"slices"
	"time"
)

// Delivery is a message as an [Interceptor] sees it.
type Delivery struct {
	Address   string // for a reply, the address of the request
	Origin    Origin
	Body      any
	Headers   Headers // a copy, never nil: changes travel on with the message
	Published bool
	Reply     bool
	// Delay, if an outbound interceptor sets it, holds the message back for that
	// long, as a slow link would. It has no effect on replies.
	Delay time.Duration
}

// Interceptor sees a message on its way. An error stops the message there, and
// is what its sender or requester gets.
type Interceptor func(*Delivery) error

type interceptors struct{ outbound, inbound []*Interceptor }

// InterceptOutbound adds an interceptor that runs once for each message and
// reply, on the sender's goroutine. While any is installed, messages allocate.
func (b *Bus) InterceptOutbound(i Interceptor) (remove func()) {
	return b.addInterceptor(&i, func(all *interceptors) *[]*Interceptor { return &all.outbound })
}

// InterceptInbound adds an interceptor that runs just before each handler and
// reply callback, on the receiver's loop.
func (b *Bus) InterceptInbound(i Interceptor) (remove func()) {
	return b.addInterceptor(&i, func(all *interceptors) *[]*Interceptor { return &all.inbound })
}

func (b *Bus) addInterceptor(i *Interceptor, chainOf func(*interceptors) *[]*Interceptor) (remove func()) {
	edit := func(change func([]*Interceptor) []*Interceptor) {
		b.mu.Lock()
		defer b.mu.Unlock()
		var next interceptors
		if current := b.interceptors.Load(); current != nil {
			next = *current
		}
		chain := chainOf(&next)
		*chain = change(slices.Clone(*chain))
		b.interceptors.Store(&next)
	}
	edit(func(chain []*Interceptor) []*Interceptor { return append(chain, i) })
	return func() {
		edit(func(chain []*Interceptor) []*Interceptor {
			return slices.DeleteFunc(chain, func(other *Interceptor) bool { return other == i })
		})
	}
}

func intercept(chain []*Interceptor, address string, body any, env *envelope) (*envelope, error) {
	return runChain(chain, Delivery{Address: address, Body: body}, env)
}

func interceptReply(chain []*Interceptor, address string, body any, env *envelope) (*envelope, error) {
	if len(chain) == 0 {
		return env, nil
	}
	return runChain(chain, Delivery{Address: address, Body: body, Reply: true}, env)
}

func runChain(chain []*Interceptor, d Delivery, env *envelope) (*envelope, error) {
	d.Origin, d.Published, d.Headers = env.from.origin, env.published, Headers{}
	maps.Copy(d.Headers, env.headers)
	for _, i := range chain {
		if err := (*i)(&d); err != nil {
			return nil, err
		}
	}
	changed := *env
	changed.headers, changed.delay = d.Headers, d.Delay
	return &changed, nil
}
