package waitingroom

import (
	"cmp"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

const visitsVar = "waiting_room.visits"

// visit is what one room does with a request. It is also the site's ResponseWriter (see writer.go),
// which spares an allocation. A request can meet several rooms, or one room
// twice, in nested routes or in handle_errors.
type visit struct {
	caddyhttp.ResponseWriterWrapper
	handler *handler
	req     request
	next    *visit

	outcome   admission.Outcome
	uncounted room.Exemption
	// pass is kept for later rooms, since the first takes it out of the URL.
	pass string
	// query is the request's, without the pass.
	query  string
	stay   room.Stay
	keeper room.Keeper

	// These are acted on when the response begins.
	cookie        string
	timing        *room.Timing
	leaves, begun bool
}

func (req request) firstVisit() *visit {
	first, _ := req.vars[visitsVar].(*visit)
	return first
}

// admissionTo returns the last visit, from this one on, in which a room let the request pass as a visitor.
func (v *visit) admissionTo(r *room.Room) (found *visit) {
	for ; v != nil; v = v.next {
		if v.handler.room == r && v.outcome == admission.Admitted && v.stay.Claim.ID != (admission.ID{}) {
			found = v
		}
	}
	return found
}

// newVisit adds to the request's visits, of which first may be nil.
func (h *handler) newVisit(req request, first *visit) *visit {
	added := &visit{handler: h, req: req}
	added.query, added.pass = cutPass(req.URL.RawQuery)
	if first == nil {
		req.vars[visitsVar] = added
		req.replacer.Map(added.placeholder)
		return added
	}
	added.pass = cmp.Or(added.pass, first.pass)
	last := first
	for last.next != nil {
		last = last.next
	}
	last.next = added
	return added
}

func (v *visit) record(decision *room.Decision) {
	v.outcome, v.uncounted, v.timing = decision.Outcome, decision.Uncounted, decision.Timing
	v.stay.Claim, v.stay.HadTicket = decision.Claim, decision.HadTicket
	v.setTicket(decision.CookieName, decision.Ticket)
}

func (v *visit) amend(how admission.Purpose, keep time.Duration) {
	if !v.begun {
		v.setTicket(v.handler.room.Amend(&v.stay, how, keep))
	}
}

func (v *visit) setTicket(cookieName, ticket string) {
	if ticket != "" {
		v.cookie = v.handler.cookie(v.req, cookieName, ticket)
	}
}

// placeholder describes the last room that counted the request, or else the first it met.
func (v *visit) placeholder(key string) (any, bool) {
	for later := v.next; later != nil; later = later.next {
		if later.uncounted == "" || later.uncounted == room.Monitored {
			v = later
		}
	}
	switch key {
	case "http.waiting_room.name":
		return v.handler.room.Name(), true
	case "http.waiting_room.status":
		return cmp.Or(string(v.uncounted), string(v.outcome)), true
	case "http.waiting_room.id":
		if v.stay.Claim.ID == (admission.ID{}) {
			return "", true
		}
		return v.stay.Claim.ID.String(), true
	}
	return nil, false
}
