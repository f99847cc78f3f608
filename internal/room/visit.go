package room

import (
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// maxTicketsTried bounds the work that one request can cause. A browser sends
// more than one only when cookie_domain has changed.
const maxTicketsTried = 16

// Visitor is what a room needs to know of a request.
type Visitor struct {
	ticket.Client
	// Cookies are the request's Cookie headers.
	Cookies []string
	Purpose admission.Purpose
}

// Decision is a room's answer to a Visitor.
type Decision struct {
	admission.Verdict
	// Off says that the visitor is admitted because the room does nothing.
	Off bool
	// HadTicket says that the request carried a ticket that verified.
	HadTicket bool
	// Ticket, if not empty, is to be set as the cookie CookieName.
	Ticket, CookieName string
	// RetryAfter is the whole seconds until the next check-in, for those not admitted.
	RetryAfter int
}

// Visit decides one request.
func (r *Room) Visit(visitor Visitor) Decision {
	s := r.current()
	if s.tables == nil {
		return Decision{Verdict: admission.Verdict{Outcome: admission.Admitted}, Off: true}
	}

	held, hasTicket := r.readTicket(s, &visitor)
	at := now()
	if !hasTicket {
		held.Claim.ID = table.NewID()
		if at < s.tables.settled {
			time.Sleep(s.tables.settled.Sub(at))
			at = now()
		}
	}
	verdict := s.tables.Visit(at, admission.Request{
		Claim: held.Claim, HasTicket: hasTicket, Address: addressOf(visitor.Address), Purpose: visitor.Purpose,
	})

	decision := Decision{Verdict: verdict, HadTicket: hasTicket, CookieName: s.CookieName}
	if verdict.Renew || held.Outdated && verdict.Claim.Issued != 0 {
		decision.Ticket = s.signer.Sign(verdict.Claim, visitor.Client)
	}
	if verdict.Outcome != admission.Admitted {
		// Jitter spreads out a crowd that arrived in the same second.
		jitter := int(admission.Jitter / time.Second)
		decision.RetryAfter = int(s.Refresh/time.Second) - jitter + rand.IntN(2*jitter+1)
	}
	return decision
}

// readTicket returns the latest of the request's tickets that verify.
func (r *Room) readTicket(s *state, visitor *Visitor) (latest ticket.Verified, found bool) {
	tried := 0
	for text := range cookieValues(visitor.Cookies, s.CookieName) {
		if t, ok := s.signer.Verify(text, visitor.Client); ok && (!found || t.Claim.Issued > latest.Claim.Issued) {
			latest, found = t, true
		}
		if tried++; tried == maxTicketsTried {
			break
		}
	}
	if tried > 0 && !found {
		r.ticketsRejected.Add(1)
	}
	return latest, found
}

// addressOf reduces IPv6 to its /64, which one subscriber holds whole.
func addressOf(ip netip.Addr) admission.Address {
	bytes := ip.As16()
	if ip.Unmap().Is4() {
		// As ::ffff:a.b.c.d, which no routed /64 begins like.
		return admission.Address(binary.BigEndian.Uint64(bytes[8:]))
	}
	return admission.Address(binary.BigEndian.Uint64(bytes[:8]))
}
