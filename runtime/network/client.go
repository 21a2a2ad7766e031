package network

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/carctl/carctl/runtime"
)

// Client makes a verticle's HTTP requests and opens its sockets. Keep one: it reuses connections.
type Client struct {
	c       *runtime.Context
	options Options
	http    *http.Client
}

// NewClient returns a client whose futures belong to c.
func NewClient(c *runtime.Context, o Options) *Client {
	o = o.withDefaults()
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     o.TLS.Clone(),
		ForceAttemptHTTP2:   true,
		MaxConnsPerHost:     o.MaxConnections,
		MaxIdleConnsPerHost: o.MaxConnections,
		IdleConnTimeout:     3 * o.Timeout,
		TLSHandshakeTimeout: o.Timeout,
	}
	c.Defer(func() { go transport.CloseIdleConnections() })
	return &Client{c, o, &http.Client{Transport: transport, Timeout: o.Timeout}}
}

// Do sends a request and reads the whole response. As in net/http, no status is an error.
func (cl *Client) Do(request *http.Request) runtime.Future[Response] {
	return background(cl.c, func() (Response, error) {
		ctx, cancel := context.WithCancel(request.Context())
		defer cancel()
		defer cl.c.Defer(cancel)()
		response, err := cl.http.Do(request.WithContext(ctx))
		if err != nil {
			return Response{}, err
		}
		defer response.Body.Close()
		body, err := readAll(io.LimitReader(response.Body, cl.options.MaxBody+1))
		if int64(len(body)) > cl.options.MaxBody {
			err = fmt.Errorf("it is larger than %d bytes; raise Options.MaxBody", cl.options.MaxBody)
		}
		if err != nil {
			return Response{}, fmt.Errorf("network: the body from %s: %w", request.URL.Redacted(), err)
		}
		return Response{response.StatusCode, response.Header, body}, nil
	})
}

// Get is [Client.Do] for a GET request.
func (cl *Client) Get(url string) runtime.Future[Response] {
	return cl.send(http.MethodGet, url, http.Header{}, nil)
}

// Post is [Client.Do] for a POST request.
func (cl *Client) Post(url, contentType string, body []byte) runtime.Future[Response] {
	return cl.send(http.MethodPost, url, http.Header{"Content-Type": {contentType}}, bytes.NewReader(body))
}

func (cl *Client) send(method, url string, header http.Header, body io.Reader) runtime.Future[Response] {
	request, err := http.NewRequest(method, url, body)
	if err != nil {
		return runtime.Completed(cl.c, Response{}, err)
	}
	request.Header = header
	return cl.Do(request)
}

func (cl *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: cl.options.Timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &boundedConn{Conn: conn, timeout: cl.options.Timeout}, nil
}
