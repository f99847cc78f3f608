package serve

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// request is an HTTP request with what Caddy knows of it.
type request struct {
	*http.Request
	vars     map[string]any
	replacer *caddy.Replacer
}

func requestOf(r *http.Request) request {
	vars, _ := r.Context().Value(caddyhttp.VarsCtxKey).(map[string]any)
	return request{r, vars, r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)}
}

// header is Header.Get for a name in canonical form, without the cost of making it so.
func header(r *http.Request, name string) string {
	values := r.Header[name]
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

func (req request) visitor(pass string) room.Visitor {
	clientIP, _ := req.vars[caddyhttp.ClientIPVarKey].(string)
	address, _ := netip.ParseAddr(clientIP) // there is none on a unix socket
	visitor := room.Visitor{
		Client:       ticket.Client{Address: address, UserAgent: header(req.Request, "User-Agent")},
		Cookies:      req.Header["Cookie"],
		Purpose:      purposeOf(req.Request),
		Pass:         pass,
		Placeholders: req.replacer,
	}
	if visitor.Purpose == admission.Poll {
		visitor.Key = header(req.Request, keyHeader)
	}
	return visitor
}

// keyHeader is where a poll brings the key to its place.
const keyHeader = "Waiting-Room-Key"

// hideKey keeps a request with a key out of the access log. Caddy logs headers as they
// came, and whoever could read a key there could take its place.
func (req request) hideKey() {
	if req.Header[keyHeader] != nil {
		req.vars[caddyhttp.LogSkipVar] = true
	}
}

func hostName(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

func purposeOf(r *http.Request) admission.Purpose {
	switch {
	case isPoll(r):
		return admission.Poll
	case strings.Contains(header(r, "Sec-Purpose"), "prefetch"):
		return admission.Prefetch
	}
	return admission.Browse
}

func isPoll(r *http.Request) bool { return header(r, "Waiting-Room-Poll") == "1" }

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions &&
		header(r, "Origin") != "" && header(r, "Access-Control-Request-Method") != ""
}

// wantsPage reports whether a person will see the answer. Browsers send no
// Sec-Fetch-Mode over plain HTTP, and service workers turn navigate into same-origin.
func wantsPage(r *http.Request) bool {
	switch header(r, "Sec-Fetch-Mode") {
	case "navigate":
		return true
	case "", "same-origin":
		return accepts(r.Header["Accept"], "text/html")
	}
	return false
}

func acceptsGzip(r *http.Request) bool { return accepts(r.Header["Accept-Encoding"], "gzip") }

// accepts reports whether an Accept header names a value, with a quality above zero.
func accepts(lines []string, value string) bool {
	for _, line := range lines {
		for entry := range strings.SplitSeq(line, ",") {
			name, parameters, _ := strings.Cut(entry, ";")
			if strings.EqualFold(strings.TrimSpace(name), value) {
				quality, given := strings.CutPrefix(strings.TrimSpace(parameters), "q=")
				return !given || strings.Trim(quality, "0.") != ""
			}
		}
	}
	return false
}

func isGetOrHead(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}
