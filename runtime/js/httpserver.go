package js

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/bus"
	"github.com/carctl/carctl/runtime/network"
)

// goValue is the hidden property of what http.response and http.files return.
var goValue = goja.NewSymbol("value")

// errNotJSON is the client's mistake, and so is answered but not reported.
var errNotJSON = &bus.Failure{Code: http.StatusBadRequest, Message: "the request's body is not JSON"}

func (v *verticle) httpAPI() *goja.Object {
	opaque := func(value any) goja.Value {
		o := v.vm.NewObject()
		v.hide(o, goValue, value)
		return o
	}
	return v.object(members{
		"listen": v.listen,
		"fetch":  v.fetch,
		"files": func(c goja.FunctionCall) goja.Value {
			return opaque(network.Static(v.beside(v.text(c.Argument(0), "the folder"))))
		},
		"response": func(c goja.FunctionCall) goja.Value {
			status := v.count(c.Argument(0), "the status")
			if status < 200 || status > 599 {
				v.throwf("the status must be from 200 to 599")
			}
			header, body := v.encode(c.Argument(1), c.Argument(2))
			return opaque(network.Response{Status: status, Header: header, Body: body})
		},
	})
}

func (v *verticle) listen(c goja.FunctionCall) goja.Value {
	address := c.Argument(0).String()
	if absent(c.Argument(0)) {
		v.throwf(`give a port, or an address such as "0.0.0.0:8080"`)
	} else if !strings.Contains(address, ":") {
		address = net.JoinHostPort("127.0.0.1", address)
	}
	mux := http.NewServeMux()
	if handler, ok := goja.AssertFunction(c.Argument(1)); ok {
		mux.Handle("/", v.handler(handler, ""))
	} else if routes, ok := c.Argument(1).(*goja.Object); ok {
		for _, pattern := range routes.Keys() {
			v.check(addRoute(mux, pattern, v.route(pattern, routes.Get(pattern))))
		}
	} else {
		v.throwf("give a handler, or an object of routes and their handlers")
	}
	server, err := network.ServeHTTP(v.context, address, mux, network.Options{})
	v.check(err)
	return v.object(members{
		"address": server.Addr().String(),
		"port":    server.Addr().(*net.TCPAddr).Port,
		"close":   func(goja.FunctionCall) goja.Value { return promiseOf(v, server.Close(), nothing) },
	})
}

// goPlace is where net/http says that a pattern was registered, which is never the script.
var goPlace = regexp.MustCompile(` \(registered at .*?:\d+\)`)

// addRoute returns the panic with which a mux refuses a pattern.
func addRoute(mux *http.ServeMux, pattern string, h http.Handler) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = errors.New(goPlace.ReplaceAllString(fmt.Sprint(r), ""))
		}
	}()
	mux.Handle(pattern, h)
	return nil
}

func (v *verticle) route(pattern string, target goja.Value) http.Handler {
	if o, ok := target.(*goja.Object); ok {
		if files, ok := hidden[http.Handler](o, goValue); ok {
			_, path, _ := strings.Cut(pattern, "/")
			return http.StripPrefix(strings.TrimSuffix("/"+path, "/"), files)
		}
	}
	return v.handler(v.callback(target, "the handler of "+pattern), pattern)
}

var wildcard = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)

func (v *verticle) handler(handle goja.Callable, pattern string) http.Handler {
	wildcards := wildcard.FindAllStringSubmatch(pattern, -1)
	return network.Handler(v.context, func(r *network.Request) {
		v.serve(func() goja.Value {
			params := members{}
			for _, match := range wildcards {
				params[match[1]] = r.PathValue(match[1])
			}
			request := v.incoming(r.Header, r.Body, errNotJSON)
			v.fill(request, members{
				"method": r.Method, "path": r.URL.Path, "params": v.object(params), "query": v.headerObject(r.URL.Query(), asIs),
			})
			return call(handle, nil, request)
		}, func(result goja.Value) { r.Respond(v.response(result)) }, r.Fail)
	})
}

func (v *verticle) response(result goja.Value) network.Response {
	if o, ok := result.(*goja.Object); ok {
		if response, ok := hidden[network.Response](o, goValue); ok {
			return response
		}
	}
	if goja.IsUndefined(result) {
		return network.Response{Status: http.StatusNoContent}
	}
	header, body := v.encode(result, nil)
	return network.Response{Header: header, Body: body}
}
