package serve

import (
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

func (req request) viaTrustedProxy() bool {
	trusted, _ := req.vars[caddyhttp.TrustedProxyVarKey].(bool)
	return trusted
}

// isHTTPS goes by the visitor's own connection, which a trusted proxy reports.
func (req request) isHTTPS() bool {
	forwarded := header(req.Request, "X-Forwarded-Proto")
	if forwarded != "" && req.viaTrustedProxy() {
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
		values := req.Header.Values(name)
		if len(values) > 0 {
			return len(values) > 1 || strings.Contains(values[0], ",")
		}
	}
	return false
}
