package network

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime"
)

// Response is a whole HTTP response.
type Response struct {
	Status int // 0 means 200
	Header http.Header
	Body   []byte
}

// Request is an HTTP request whose body has arrived. It may be kept, and
// answered later from any goroutine. The first answer wins.
type Request struct {
	*http.Request
	Body []byte

	c        *runtime.Context
	answered atomic.Bool
	answer   chan<- Response
}

// waiter is what a request's goroutine waits with. It is used again once it has given its one answer.
type waiter struct {
	answer chan Response
	timer  *time.Timer
}

var waiters = sync.Pool{New: func() any { return &waiter{make(chan Response, 1), time.NewTimer(defaultTimeout)} }}

// Handler returns a handler that reads a request's body, and then calls handle
// on the verticle's loop. A panic answers 500, and no answer within
// [Options.Timeout] answers 504.
func Handler(c *runtime.Context, handle func(*Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, from *http.Request) {
		o := optionsOf(from.Context())
		waiter := waiters.Get().(*waiter)
		r := &Request{Request: from, c: c, answer: waiter.answer}
		if r.readBody(w, o.MaxBody) && !c.Post(func() { r.run(handle) }) {
			r.refuse(http.StatusServiceUnavailable)
		}
		response := waiter.wait(r, o.Timeout)
		waiters.Put(waiter)
		for name, values := range response.Header {
			w.Header()[name] = slices.Clip(values) // so that middleware which adds to it makes a copy
		}
		if len(response.Body) > chunkedFrom {
			w.Header().Set("Content-Length", strconv.Itoa(len(response.Body)))
		}
		w.WriteHeader(cmp.Or(response.Status, http.StatusOK))
		_, _ = w.Write(response.Body) // nobody is left to tell
	})
}

// chunkedFrom is the size up to which net/http works out a body's length itself.
const chunkedFrom = 2048

// readBody reports whether it succeeded, and answers if not.
func (r *Request) readBody(w http.ResponseWriter, limit int64) bool {
	var err error
	if r.ContentLength > limit {
		err = &http.MaxBytesError{Limit: limit}
	} else if r.ContentLength != 0 {
		r.Body, err = readAll(http.MaxBytesReader(w, r.Request.Body, limit))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		r.Text(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes\n", limit))
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		r.refuse(http.StatusRequestTimeout)
	} else if err != nil {
		r.refuse(http.StatusBadRequest)
	}
	return err == nil
}

func (r *Request) run(handle func(*Request)) {
	runOr(func() { handle(r) }, func() { r.refuse(http.StatusInternalServerError) })
}

func (w *waiter) wait(r *Request, limit time.Duration) Response {
	w.timer.Reset(limit)
	defer w.timer.Stop()
	select {
	case response := <-w.answer:
		return response
	case <-w.timer.C:
		r.Fail(fmt.Errorf("%w: its handler gave no answer in %v", runtime.ErrDeadline, limit))
	case <-r.c.Lifetime().Done():
		r.refuse(http.StatusServiceUnavailable)
	}
	return <-w.answer
}

// Respond answers the request. The response's header and body must not be written again.
func (r *Request) Respond(response Response) {
	if !r.answered.Swap(true) {
		r.answer <- response
	}
}

var (
	textHeader = http.Header{"Content-Type": {"text/plain; charset=utf-8"}}
	jsonHeader = http.Header{"Content-Type": {"application/json"}}
)

// Text answers with plain text.
func (r *Request) Text(status int, text string) {
	r.Respond(Response{status, textHeader, []byte(text)})
}

// JSON answers with a value as JSON.
func (r *Request) JSON(status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		r.Fail(err)
		return
	}
	r.Respond(Response{status, jsonHeader, body})
}

// Fail answers with the status that fits an error. A [bus.Failure] whose code
// is from 400 to 599 gives that status and its message. Any other error is
// logged and not shown: a timeout gives 504, a service that is absent or full
// 503, and the rest 500.
func (r *Request) Fail(err error) {
	if failure, ok := errors.AsType[*bus.Failure](err); ok && failure.Code >= 400 && failure.Code <= 599 {
		r.Text(failure.Code, failure.Message+"\n")
		return
	}
	r.c.Log().Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", err)
	switch {
	case errors.Is(err, bus.ErrTimeout), errors.Is(err, runtime.ErrDeadline):
		r.refuse(http.StatusGatewayTimeout)
	case errors.Is(err, bus.ErrNoHandlers), errors.Is(err, bus.ErrMailboxFull), errors.Is(err, runtime.ErrBusy):
		r.refuse(http.StatusServiceUnavailable)
	default:
		r.refuse(http.StatusInternalServerError)
	}
}

func (r *Request) refuse(status int) { r.Text(status, http.StatusText(status)+"\n") }

// Answer answers a request when f completes: a string as text, a [Response] as
// it is, any other value as JSON, and an error as [Request.Fail] does.
func Answer[T any](r *Request, f runtime.Future[T]) {
	f.OnDone(func(value T, err error) {
		if err != nil {
			r.Fail(err)
			return
		}
		switch value := any(value).(type) {
		case string:
			r.Text(http.StatusOK, value)
		case Response:
			r.Respond(value)
		default:
			r.JSON(http.StatusOK, value)
		}
	})
}
