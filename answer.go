package waitingroom

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/page"
)

// draft is an answer while it is written. Drafts are reused, or pages would be most of Caddy's garbage.
type draft struct {
	state page.State
	body  []byte
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

// answer responds in the site's stead: to a poll, or to a request that is not let in.
// It is a response and not a handler error, so that logs and metrics count no failure.
func (h *handler) answer(w http.ResponseWriter, r *http.Request, purpose admission.Purpose, decision *room.Decision, cookie string) {
	d := drafts.Get().(*draft)
	defer drafts.Put(d)
	d.state = h.stateOf(decision)
	d.state.Host = hostName(r)

	status, contentType, gzipped := http.StatusTooManyRequests, "application/json", false
	switch {
	case purpose == admission.Poll:
		status, d.body = http.StatusOK, d.state.AppendJSON(d.body[:0], header(r, "Waiting-Room-Page"))
	case purpose == admission.Browse && wantsPage(r):
		// The visitor's own request, whatever has been rewritten since.
		original, _ := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
		if isGetOrHead(&original) {
			status = cmp.Or(h.Status, status)
		}
		contentType = "text/html; charset=utf-8"
		d.body, gzipped = h.pages.render(d.body[:0], r, &original, &d.state)
	default:
		d.body = d.state.AppendJSON(d.body[:0], "")
	}
	if decision.Outcome == admission.Unavailable && purpose != admission.Poll {
		status = http.StatusServiceUnavailable
	}

	h.allowOrigin(w, r)
	header := w.Header()
	forbidCDNs(header)
	setHeaders(header, "Content-Type", contentType, "Content-Length", strconv.Itoa(len(d.body)), "Cache-Control", "no-store", roomHeader, d.state.Status)
	if gzipped {
		setHeaders(header, "Content-Encoding", "gzip")
	}
	if d.state.RetryAfter > 0 {
		setHeaders(header, "Retry-After", strconv.Itoa(d.state.RetryAfter))
	}
	if cookie != "" {
		header.Add("Set-Cookie", cookie)
	}
	w.WriteHeader(status)
	_, _ = w.Write(d.body) // a visitor who has gone is no error
}

// setHeaders takes names in canonical form, each with its value. Unlike Header.Set, it allocates once for all.
func setHeaders(header http.Header, pairs ...string) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		header[pairs[0]] = pairs[1:2:2]
	}
}

func (h *handler) stateOf(decision *room.Decision) page.State {
	state := page.State{
		Status: string(decision.Outcome), Room: h.room.Name(), Position: decision.Position, RetryAfter: decision.RetryAfter,
		NoTicket: !decision.HadTicket && decision.Uncounted == "", Waited: decision.Claim.Issued.Sub(decision.Claim.Joined),
		Pass: string(decision.Pass), Message: decision.Message, Active: decision.Active, Capacity: decision.Capacity,
	}
	if decision.Outcome != admission.Admitted && !decision.Blind {
		state.Waiting = page.Known(decision.Waiting)
	}
	if decision.OpensAt != 0 {
		state.OpensAt, state.OpensIn = decision.OpensAt.UTC(), decision.OpensIn
	}
	if decision.Position > 0 && decision.Outcome == admission.Waiting { // nobody can say how long a pause will last
		state.ETASeconds = page.Known(room.WholeSeconds(decision.Wait))
	}
	return state
}
