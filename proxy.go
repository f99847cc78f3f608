package waitingroom

import (
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
)

func (req request) viaTrustedProxy() bool {
	trusted, _ := req.vars[caddyhttp.TrustedProxyVarKey].(bool)
	return trusted
}

// isHTTPS goes by the visitor's own connection, which a trusted proxy reports.
func (req request) isHTTPS() bool {
	if forwarded := header(req.Request, "X-Forwarded-Proto"); forwarded != "" && req.viaTrustedProxy() {
		first, _, _ := strings.Cut(forwarded, ",")
		return strings.EqualFold(strings.TrimSpace(first), "https")
	}
	return req.TLS != nil
}

func (req request) viaUntrustedProxy() bool {
	return req.Header["X-Forwarded-For"] != nil && !req.viaTrustedProxy()
}

// mayHaveChosenAddress reports whether the client could have written its own client_ip.
// Proxies append to the list they were sent, and unless strict, Caddy takes its first entry.
func (req request) mayHaveChosenAddress() bool {
	server, ok := req.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	if !ok || !req.viaTrustedProxy() || server.TrustedProxiesStrict > 0 {
		return false
	}
	for _, name := range server.ClientIPHeaders {
		if values := req.Header.Values(name); len(values) > 0 {
			return len(values) > 1 || strings.Contains(values[0], ",")
		}
	}
	return false
}

// proxyWarnings are each given once per load.
type proxyWarnings struct{ untrusted, lax sync.Once }

func (w *proxyWarnings) notTrusted(log *zap.Logger) {
	w.untrusted.Do(func() {
		log.Warn("ignoring X-Forwarded-For from a client that is no trusted proxy; if a proxy or CDN is in front, " +
			"set the server option trusted_proxies, or the room takes the proxy's address for every visitor's")
	})
}

func (w *proxyWarnings) notStrict(log *zap.Logger) {
	w.lax.Do(func() {
		log.Warn("not exempting a crawler's address that the client may have put in the forwarding header itself; " +
			"set the server option trusted_proxies_strict")
	})
}
