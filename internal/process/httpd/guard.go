package httpd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"bellwether/config"
)

// guard refuses requests that come from another site's page.
type guard struct {
	hosts []string // nil if any name will do
}

func newGuard(settings config.Server, token config.Secret) guard {
	var g guard
	// A page that rebinds its name to this server still lacks the token. So with one, a server
	// need not be told the names that Kubernetes or a proxy gives it.
	if token.Reveal() == "" || len(settings.AllowedHosts) > 0 {
		g.hosts = []string{"localhost", hostname(settings.Listen)}
	}
	for _, host := range settings.AllowedHosts {
		g.hosts = append(g.hosts, hostname(host))
	}
	return g
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// sameOrigin keeps other sites' pages out. The Host check stops DNS rebinding,
// which needs a name, so any IP address may pass.
func (g guard) sameOrigin(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		Error(w, http.StatusForbidden, "a page of another origin may not ask this")
	}))
	next = protection.Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		host := hostname(r.Host)
		if _, err := netip.ParseAddr(host); err != nil && g.hosts != nil && !slices.Contains(g.hosts, host) {
			Error(w, http.StatusForbidden, "unexpected Host %q; if that is this server's name, add it to --allowed-hosts", host)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Error answers with {"error": message}.
func Error(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": fmt.Sprintf(format, args...)})
}
