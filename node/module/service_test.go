package module

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/carctl/carctl/node"
	"github.com/carctl/carctl/runtime"
)

const secret = "the secret"

func serve(t *testing.T) (*Host, *Service, string) {
	h := newHost(t)
	s := NewService(h, secret, func() (string, []Peer) { return "here", []Peer{{Name: "buggy"}} })
	_, err := h.Runtime.Deploy(runtime.Spec{Worker: true}, runtime.Use(s))
	must(t, err)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return h, s, server.Listener.Addr().String()
}

func TestAPlanOfSeveralPartsArrivesWhole(t *testing.T) {
	h, _, address := serve(t)
	large := answerer("a", "1", "")
	large.Files["model.bin"] = make([]byte, 2*partBytes)
	outcomes, err := Send(t.Context(), address, secret, plan(large), false)
	must(t, err)
	wantText(t, outcomes, "[{here [a 1: started] } {buggy [] skipped, since it takes no deployments}]")
	h.wantChanges(t, plan(large), "[a 1: unchanged]")
}

func TestOnlyTheSecretItselfApplies(t *testing.T) {
	h, s, address := serve(t)
	_, err := Send(t.Context(), address, node.BrowserToken(secret), plan(answerer("a", "1", "")), false)
	wantError(t, err, "another secret")
	wantText(t, h.ask("a"), "nobody")

	for _, header := range []string{"Origin", "Sec-Fetch-Site"} {
		request, answer := httptest.NewRequest("POST", Route, strings.NewReader(string(s.seal.close(step{Op: opBegin}, nil)))), httptest.NewRecorder()
		request.Header.Set(header, "same-origin")
		if s.ServeHTTP(answer, request); answer.Code != http.StatusForbidden {
			t.Errorf("a page with %s got %d", header, answer.Code)
		}
	}
}

func TestStepsCannotBePlayedAgainNorInterleaved(t *testing.T) {
	h, s, _ := serve(t)
	var overheard [][]byte
	carry := func(_ context.Context, sealed []byte) ([]byte, error) {
		overheard = append(overheard, sealed)
		return s.handle(sealed)
	}
	first, second := &caller{seal: s.seal, carry: carry}, &caller{seal: s.seal, carry: carry}
	_, err := first.do(t.Context(), opBegin, nil)
	must(t, err)
	_, err = second.do(t.Context(), opBegin, nil)
	wantError(t, err, "another deployment is being applied")
	must(t, first.upload(t.Context(), []byte("[]")))
	_, err = first.do(t.Context(), opApply, nil)
	must(t, err)

	h.wantChanges(t, plan(answerer("a", "1", "")), "[a 1: started]")
	for range 2 { // within the session, and after it
		for _, sealed := range overheard {
			_, _ = s.handle(sealed)
		}
		first.end(t.Context())
	}
	wantText(t, h.ask("a"), "1")
}
