package module

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/carctl/carctl/node"
)

// Send applies a plan to the node at HOST:PORT and, unless only is set, to the
// rest of its cluster. The outcomes tell of each node, also after a failure. The
// secret itself is never sent.
func Send(ctx context.Context, address, secret string, p Plan, only bool) ([]Outcome, error) {
	if _, err := p.Ordered(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(p.Modules)
	if err != nil {
		return nil, err
	}
	c := &caller{seal: newSeal(secret), carry: func(ctx context.Context, sealed []byte) ([]byte, error) {
		return post(ctx, address, node.BrowserToken(secret), sealed)
	}}
	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	if _, err := c.do(greeting, opBegin, nil); err != nil {
		return nil, err
	}
	defer c.end(ctx)
	if err := c.upload(ctx, encoded); err != nil {
		return nil, err
	}
	op := opRollOut
	if only {
		op = opApply
	}
	a, err := c.do(ctx, op, nil)
	if err != nil && a.Session == "" {
		err = fmt.Errorf("%w; a deployment that had begun finishes or rolls back by itself", err)
	}
	return a.Outcomes, err
}

func post(ctx context.Context, address, token string, sealed []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+Route, bytes.NewReader(sealed))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := new(http.Transport).RoundTrip(request) // no proxy and no redirect gets the token
	if err != nil {
		return nil, fmt.Errorf("%w; check that `carctl run --listen %s` is running", err, address)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
	switch response.StatusCode {
	case http.StatusOK:
		return body, err
	case http.StatusUnauthorized:
		return nil, errWrongSecret
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return nil, fmt.Errorf("%s takes no deployments: only `carctl run` does; a car's scripts go with `carctl deploy`", address)
	}
	return nil, fmt.Errorf("%s answers %s: %.300s", address, response.Status, bytes.TrimSpace(body))
}
