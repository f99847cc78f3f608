package waitingroom

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/page"
)

// answer responds in the site's stead: to a poll, or to a request that is not let in.
// It is a response and not a handler error, so that logs and metrics count no failure.
func (h *handler) answer(w http.ResponseWriter, r *http.Request, purpose admission.Purpose, decision *room.Decision, cookie string) error {
	state := h.stateOf(decision)
	state.Host = hostName(r)
	status, contentType := http.StatusTooManyRequests, "application/json"
	var body []byte
	if purpose == admission.Browse && wantsPage(r) {
		// The visitor's own request, whatever has been rewritten since.
		original, _ := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
		if isGetOrHead(&original) {
			status = cmp.Or(h.Status, status)
		}
		contentType = "text/html; charset=utf-8"
		var gzipped bool
		if body, gzipped = h.pages.render(r, &original, state); gzipped {
			w.Header().Set("Content-Encoding", "gzip")
		}
	} else {
		if purpose == admission.Poll {
			status = http.StatusOK
			state.FillVariables(header(r, "Waiting-Room-Page"))
		}
		var err error
		if body, err = json.Marshal(state); err != nil {
			return err
		}
		body = append(body, '\n')
	}

	if decision.Outcome == admission.Unavailable && purpose != admission.Poll {
		status = http.StatusServiceUnavailable
	}

	h.allowOrigin(w, r)
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	forbidCDNs(header)
	header.Set(roomHeader, state.Status)
	if state.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(state.RetryAfter))
	}
	if cookie != "" {
		header.Add("Set-Cookie", cookie)
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a visitor who has gone is no error
	return nil
}

func (h *handler) stateOf(decision *room.Decision) page.State {
	state := page.State{
		Status: string(decision.Outcome), Room: h.room.Name(), RetryAfter: decision.RetryAfter,
		NoTicket: !decision.HadTicket && decision.Uncounted == "",
		Pass:     string(decision.Pass), Message: decision.Message, Active: decision.Active, Capacity: decision.Capacity,
	}
	if decision.Outcome != admission.Admitted && !decision.Blind {
		state.Waiting = new(decision.Waiting)
	}
	if decision.Outcome == admission.NotOpen && decision.OpensAt != 0 {
		state.OpensAt, state.OpensIn = decision.OpensAt.UTC(), float64(decision.OpensIn.Milliseconds())/1000
	}
	if decision.Position > 0 {
		state.Position, state.Waited = decision.Position, decision.Claim.Issued.Sub(decision.Claim.Joined)
		state.Ahead = new(decision.Position - 1)
		if decision.Outcome == admission.Waiting { // nobody can say how long a pause will last
			state.ETASeconds = new(room.WholeSeconds(decision.Wait))
		}
	}
	return state
}
