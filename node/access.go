package node

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// access decides who may talk to the node.
type access struct {
	secret string
	// token stands for the secret in browsers, and cannot be turned back into it.
	token  string
	cookie string
	hosts  []string
}

func newAccess(secret string, hosts []string) *access {
	// Browsers share cookies between ports, so each secret has a cookie of its own.
	return &access{secret: secret, token: BrowserToken(secret), cookie: "carctl_" + derive(secret, "cookie name")[:8], hosts: hosts}
}

// BrowserToken is what a node's cookie and page hold in place of its secret.
func BrowserToken(secret string) string { return derive(secret, "browser token")[:32] }

func derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func (a *access) accepts(offered string) bool {
	return subtle.ConstantTimeCompare([]byte(offered), []byte(a.secret))|subtle.ConstantTimeCompare([]byte(offered), []byte(a.token)) == 1
}

func (a *access) paired(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && a.accepts(token) {
		return true
	}
	return a.accepts(r.URL.Query().Get("token")) ||
		slices.ContainsFunc(r.CookiesNamed(a.cookie), func(c *http.Cookie) bool { return a.accepts(c.Value) })
}

// protect needs the secret, and refuses pages of other origins, to which a
// browser would lend the cookie.
func (a *access) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !a.paired(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "not paired: open the pairing link, or send the secret as a bearer token", http.StatusUnauthorized)
		case !sameOrigin(r):
			http.Error(w, "pages of another origin are refused", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		// A page can also embed a resource, which sends no Origin.
		site := r.Header.Get("Sec-Fetch-Site")
		return site != "cross-site" && site != "same-site"
	}
	u, err := url.Parse(origin)
	return err == nil && strings.EqualFold(u.Host, r.Host)
}

// checkHost defeats DNS rebinding, by which another site's name comes to point here.
func (a *access) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
		_, notIP := netip.ParseAddr(host)
		if notIP != nil && !slices.ContainsFunc(a.hosts, func(known string) bool { return strings.EqualFold(known, host) }) {
			http.Error(w, fmt.Sprintf("this node does not answer to the name %q: use its IP address, or add the name to hosts in car.toml and restart", host), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
