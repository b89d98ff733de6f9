package httpd

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"bellwether/config"
)

// Grant is what a named token may read. The nil Grant, which is that of the server's own token, may read everything.
type Grant struct {
	Name  string
	views []string

	secret  config.Secret
	inForce context.Context
	revoke  context.CancelFunc
}

// Allows reports whether the holder may read a view.
func (g *Grant) Allows(view string) bool { return g == nil || slices.Contains(g.views, view) }

type grantKey struct{}

// GrantOf returns what a request to a route of [Server.HandleByView] may read.
func GrantOf(r *http.Request) *Grant {
	grant, _ := r.Context().Value(grantKey{}).(*Grant)
	return grant
}

// tokens tells who has sent a request.
type tokens struct {
	own config.Secret

	mu    sync.RWMutex
	named []*Grant
}

// SetTokens replaces the named tokens, or on an error keeps the old ones.
// The open requests of a token that has changed or gone are ended, so a stream does not outlast its right.
func (s *Server) SetTokens(settings config.Tokens) error {
	t := &s.tokens
	if len(settings.List) > 0 && t.own.Reveal() == "" {
		return errors.New("tokens needs token-file or BELLWETHER_TOKEN too, or every view would be open to those with no token")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var named []*Grant
	for _, token := range settings.List {
		secret, err := token.Secret()
		if err != nil {
			return fmt.Errorf("token %s: %w", token.Name, err)
		}
		if matches(t.own, secret.Reveal()) || find(named, secret.Reveal()) != nil {
			return fmt.Errorf("token %s is the same as another; make each with: openssl rand -hex 32", token.Name)
		}
		grant := find(t.named, secret.Reveal())
		if grant == nil || grant.Name != token.Name || !slices.Equal(grant.views, token.Views) {
			grant = &Grant{Name: token.Name, views: token.Views, secret: secret}
			grant.inForce, grant.revoke = context.WithCancel(context.Background())
		}
		named = append(named, grant)
	}
	for _, old := range t.named {
		if !slices.Contains(named, old) {
			old.revoke()
		}
	}
	t.named = named
	return nil
}

func matches(secret config.Secret, token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(secret.Reveal())) == 1
}

func find(grants []*Grant, token string) *Grant {
	for _, grant := range grants {
		if matches(grant.secret, token) {
			return grant
		}
	}
	return nil
}

// readsAll reports whether a request has the server's own token, or needs none.
func (t *tokens) readsAll(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return t.own.Reveal() == "" || strings.EqualFold(scheme, "Bearer") && matches(t.own, token)
}

// require lets through the requests that have the server's own token and, if byView is set, those with a named one.
func (t *tokens) require(next http.Handler, byView bool) http.Handler {
	if t.own.Reveal() == "" {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		t.mu.RLock()
		grant := find(t.named, token)
		t.mu.RUnlock()
		switch {
		case !strings.EqualFold(scheme, "Bearer") || grant == nil && !matches(t.own, token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			Error(w, http.StatusUnauthorized, "send the token in an Authorization header, after the word Bearer")
		case grant == nil:
			next.ServeHTTP(w, r)
		case !byView:
			Error(w, http.StatusForbidden, "the token %s is limited to some views, and this shows them all; use the one in --token-file", grant.Name)
		default:
			ctx, end := context.WithCancel(context.WithValue(r.Context(), grantKey{}, grant))
			defer end()
			stopWatching := context.AfterFunc(grant.inForce, end)
			defer stopWatching()
			next.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}
