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
	status, contentType := http.StatusTooManyRequests, "application/json"
	var body []byte
	var err error
	if purpose == admission.Browse && wantsPage(r) {
		// The visitor's own request, whatever has been rewritten since.
		original, _ := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
		if isGetOrHead(&original) {
			status = cmp.Or(h.Status, status)
		}
		contentType = "text/html; charset=utf-8"
		body, err = page.Render(state, original.Method, original.URL)
	} else {
		if purpose == admission.Poll {
			status = http.StatusOK
		}
		body, err = json.Marshal(state)
		body = append(body, '\n')
	}
	if err != nil {
		return err
	}

	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	forbidCDNs(header)
	header.Set("Waiting-Room", state.Status)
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
		NoTicket: !decision.HadTicket && !decision.Off,
	}
	if decision.Outcome != admission.Admitted {
		state.Waiting = new(decision.Waiting)
	}
	if decision.Position > 0 {
		state.Position = decision.Position
		state.Ahead, state.ETASeconds = new(decision.Position-1), new(room.WholeSeconds(decision.Wait))
	}
	return state
}
