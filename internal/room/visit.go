package room

import (
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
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
	// Pass is the value of wr_pass, if the request has one.
	Pass string
	// Placeholders fills in monitor_key.
	Placeholders interface {
		ReplaceAll(input, empty string) string
	}
}

// Exemption is a reason to pass a room without a seat, in the word that logs are given.
type Exemption string

// The exemptions.
const (
	Bypassed   Exemption = "bypassed"
	Bot        Exemption = "bot"
	FailedOpen Exemption = "store_down"
	RoomOff    Exemption = "off"
	Monitored  Exemption = "monitor" // counted, but in a rehearsal
)

// CountExempt notes a request that needs no seat.
func (r *Room) CountExempt(why Exemption) {
	if count := r.counters.bypasses[why]; count != nil {
		count.Add(1)
	}
}

// Exempt also returns the decision for it.
func (r *Room) Exempt(why Exemption) Decision {
	r.CountExempt(why)
	return Decision{Verdict: admission.Verdict{Outcome: admission.Admitted}, Uncounted: why}
}

// Decision is a room's answer to a Visitor.
type Decision struct {
	admission.Verdict
	// Uncounted says why a visitor is admitted without a seat, and is empty for all others.
	Uncounted Exemption
	// HadTicket says that the request carried a ticket that verified.
	HadTicket bool
	// HadPass says the same of the pass in its URL.
	HadPass bool
	// Ticket, if not empty, is to be set as the cookie CookieName.
	Ticket, CookieName string
	// Timing, if not nil, wants to hear how the backend answers.
	Timing *Timing

	// The rest is for those who are not admitted.

	// RetryAfter is the whole seconds until the next check-in.
	RetryAfter int
	Capacity   int
	Message    string
	// OpensAt is set with the outcome NotOpen, and OpensIn is the time until then.
	OpensAt admission.Time
	OpensIn time.Duration
}

// IsBot reports whether the visitor comes from a verified bot's address.
func (r *Room) IsBot(visitor *Visitor) bool {
	bots := r.current().bots
	if bots == nil {
		return false
	}
	if len(visitor.Cookies) == 0 { // crawlers keep none, so most requests are spared this
		bots.Expect(visitor.UserAgent)
	}
	return bots.Contains(visitor.Address)
}

// informed waits for a new node's first word with its store, which may know of another mode.
func (r *Room) informed() *state {
	s := r.current()
	if s.cluster != nil && !s.cluster.hasTried.Load() {
		<-s.cluster.tried
		return r.current()
	}
	return s
}

// IsOff reports whether the room does nothing with any request.
func (r *Room) IsOff() bool { return r.informed().tables == nil }

// Visit decides one request.
func (r *Room) Visit(visitor Visitor) Decision {
	s := r.informed()
	if s.tables == nil {
		return r.Exempt(RoomOff)
	}
	if s.Mode == settings.Monitor {
		return r.rehearse(s, &visitor)
	}

	held, hasTicket := r.readTicket(s, s.CookieName, &visitor)
	if !hasTicket && s.formerCookieName != "" {
		held, hasTicket = r.readTicket(s, s.formerCookieName, &visitor)
		held.Outdated = hasTicket
	}
	at := now()
	if !hasTicket {
		held.Claim.ID = table.NewID()
		if at < s.tables.settled {
			time.Sleep(s.tables.settled.Sub(at))
			at = now()
		}
	}
	request := admission.Request{Claim: held.Claim, HasTicket: hasTicket, Address: addressOf(visitor.Address), Purpose: visitor.Purpose, Pass: held.Pass}
	if held.Claim.Standing == admission.Drawn || hasTicket && s.OpensAt != 0 && s.IsEarly(s.now()) {
		request.Lot = s.signer.Lot(&held.Claim)
	}
	linked, genuine := s.signer.VerifyPass(visitor.Pass)
	if genuine {
		request.Pass = linked
	}
	verdict := s.tables.Visit(at, request)
	if visitor.Pass != "" && !genuine && verdict.Pass == "" {
		verdict.Tell(admission.PassInvalid)
	}

	r.counters.count(&verdict, visitor.Purpose)

	decision := Decision{Verdict: verdict, HadTicket: hasTicket, HadPass: genuine, CookieName: s.CookieName}
	if verdict.Blind && verdict.Outcome == admission.Admitted {
		r.CountExempt(FailedOpen)
		decision.Uncounted = FailedOpen
	}
	// The ticket carries a pass until it can be spent, so the link is needed only once.
	var unspent admission.Pass
	if verdict.Pass == admission.PassAccepted && verdict.Claim.Standing != admission.Front {
		unspent = request.Pass
	}
	if verdict.Renew || (held.Outdated || unspent.Expires > held.Pass.Expires) && verdict.Claim.Issued != 0 {
		decision.Ticket = s.signer.Sign(verdict.Claim, unspent, visitor.Client)
	}
	if verdict.Outcome == admission.Admitted && visitor.Purpose == admission.Browse {
		decision.Timing = r.timing(at)
	}
	if verdict.Outcome != admission.Admitted {
		// Jitter spreads out a crowd that arrived in the same second.
		jitter := int(admission.Jitter / time.Second)
		decision.RetryAfter = int(s.Refresh/time.Second) - jitter + rand.IntN(2*jitter+1)
		decision.Capacity, decision.Message = s.Capacity, s.Message
	}
	if verdict.Outcome == admission.NotOpen {
		decision.OpensAt, decision.OpensIn = s.OpensAt, max(0, s.OpensAt.Sub(s.now()))
	}
	return decision
}

func (r *Room) rehearse(s *state, visitor *Visitor) Decision {
	name := ""
	if s.MonitorKey != "" {
		if name = visitor.Placeholders.ReplaceAll(s.MonitorKey, ""); name == s.emptyMonitorKey {
			name = "" // such as a visitor who has no session yet
		}
	}
	at := now()
	request := admission.Request{Claim: admission.Claim{ID: s.signer.Pseudonym(name, visitor.Client)}, Purpose: visitor.Purpose}
	if name != "" { // the request that was given the session came without it
		request.Formerly = s.signer.Pseudonym("", visitor.Client)
	}
	decision := Decision{Verdict: s.tables.Visit(at, request), Uncounted: Monitored}
	if visitor.Purpose == admission.Browse {
		decision.Timing = r.timing(at)
	}
	return decision
}

// readTicket returns the latest of the request's tickets that verify.
func (r *Room) readTicket(s *state, cookieName string, visitor *Visitor) (latest ticket.Verified, found bool) {
	tried := 0
	for text := range cookieValues(visitor.Cookies, cookieName) {
		if t, ok := s.signer.Verify(text, visitor.Client); ok && (!found || t.Claim.Issued > latest.Claim.Issued) {
			latest, found = t, true
		}
		if tried++; tried == maxTicketsTried {
			break
		}
	}
	if tried > 0 && !found {
		r.counters.ticketsRejected.Add(1)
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
