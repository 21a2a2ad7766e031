package js

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/carctl/carctl/runtime"
	"github.com/carctl/carctl/runtime/network"
)

func (v *verticle) fetch(c goja.FunctionCall) goja.Value {
	url, s := v.text(c.Argument(0), "the URL"), v.settings(c.Argument(1), "method", "headers", "body", "timeout")
	method := http.MethodGet
	if s["method"] != nil {
		method = strings.ToUpper(v.text(s["method"], "method"))
	} else if s["body"] != nil {
		method = http.MethodPost
	}
	header, body := v.encode(s["body"], s["headers"])
	timeout := v.duration(s["timeout"], "timeout")
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	v.check(err)
	request.Header = header
	if v.client == nil {
		v.client = network.NewClient(v.context, network.Options{})
	}
	response := v.client.Do(request)
	if timeout > 0 {
		response = runtime.Timeout(response, timeout)
	}
	return promiseOf(v, response, func(r network.Response) goja.Value {
		o := v.incoming(r.Header, r.Body, errors.New("the response's body is not JSON"))
		v.fill(o, members{"status": r.Status, "ok": r.Status/100 == 2})
		return o
	})
}

// encode makes an HTTP body: a string is text, bytes are bytes, and anything else is JSON.
func (v *verticle) encode(value, headers goja.Value) (header http.Header, body []byte) {
	header = http.Header{}
	for name, values := range v.headers(headers) {
		header[http.CanonicalHeaderKey(name)] = values
	}
	if value == nil || goja.IsUndefined(value) {
		return header, nil
	}
	kind := "application/json"
	if raw, ok := bytesOf(value); ok {
		kind, body = "application/octet-stream", slices.Clone(raw)
	} else if goja.IsString(value) {
		kind, body = "text/plain; charset=utf-8", []byte(value.String())
	} else if text := call(v.builtins.stringify, nil, value); goja.IsString(text) {
		body = []byte(text.String())
	} else {
		v.throwf("the body is a function or a symbol, which HTTP cannot carry")
	}
	if header.Get("Content-Type") == "" {
		header.Set("Content-Type", kind)
	}
	return header, body
}

// incoming is what a server's request and a client's response have in common.
func (v *verticle) incoming(header http.Header, body []byte, notJSON error) *goja.Object {
	text := bytes.TrimPrefix(body, []byte("\uFEFF"))
	return v.object(members{
		"headers": v.headerObject(header, strings.ToLower),
		"text":    func(goja.FunctionCall) goja.Value { return v.vm.ToValue(string(text)) },
		"bytes":   func(goja.FunctionCall) goja.Value { return v.toJS(body) },
		"json": func(goja.FunctionCall) goja.Value {
			value, ok := v.parseJSON(text)
			if !ok {
				v.check(notJSON)
			}
			return value
		},
	})
}
