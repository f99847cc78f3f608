package room

import (
	"math/rand/v2"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// maxTicketsTried bounds the work that one request can cause. A browser sends
// more than one only when cookie_domain has changed.
const maxTicketsTried = 16

// Visit decides one request.
func (r *Room) Visit(visitor *Visitor) Decision {
	s := r.currentForVisitors()
	switch s.Mode {
	case settings.Off:
		return r.Exempt(observe.RoomOff)
	case settings.Monitor:
		return r.rehearse(s, visitor)
	}
	who := r.identify(s, visitor)
	decision := r.decide(s, visitor, &who)
	s.reissue(visitor, &who, &decision)
	s.present(&decision)
	return decision
}

// credentials are what a request could prove.
type credentials struct {
	// ticket has only a new identity unless hasTicket.
	ticket    ticket.Verified
	hasTicket bool
	// pass is the one in the URL if that is genuine, and otherwise the one that the ticket carries, if any.
	pass       admission.Pass
	passInLink bool
}

// identify verifies the ticket and the pass. A visitor without a ticket is given a new identity.
func (r *Room) identify(s *state, visitor *Visitor) (who credentials) {
	who.ticket, who.hasTicket = r.readTicket(s, s.CookieName, visitor)
	if !who.hasTicket && s.formerCookieName != "" {
		who.ticket, who.hasTicket = r.readTicket(s, s.formerCookieName, visitor)
		who.ticket.Outdated = who.hasTicket
	}
	if !who.hasTicket {
		who.ticket.Claim.ID = table.NewID()
	}
	who.pass, who.passInLink = s.signer.VerifyPass(visitor.Pass)
	if !who.passInLink {
		who.pass = who.ticket.Pass
	}
	return who
}

// readTicket returns the latest of the request's tickets that verify.
func (r *Room) readTicket(s *state, cookieName string, visitor *Visitor) (latest ticket.Verified, found bool) {
	tried := 0
	for text := range cookieValues(visitor.Cookies, cookieName) {
		verified, ok := s.signer.Verify(text, visitor.Client)
		if ok && (!found || verified.Claim.Issued > latest.Claim.Issued) {
			latest, found = verified, true
		}
		tried++
		if tried == maxTicketsTried {
			break
		}
	}
	if tried > 0 && !found {
		r.observer.CountRejectedTicket()
	}
	return latest, found
}

// decide asks the tables, and counts their verdict.
func (r *Room) decide(s *state, visitor *Visitor, who *credentials) Decision {
	now := clock.Now()
	if !who.hasTicket {
		now = s.tables.AwaitSettled(now)
	}
	request := admission.Request{
		Claim:     who.ticket.Claim,
		HasTicket: who.hasTicket,
		Address:   addressOf(visitor.Address),
		Purpose:   visitor.Purpose,
		Pass:      who.pass,
	}
	if s.isInDraw(who) {
		request.Lot = s.signer.Lot(&request.Claim)
	}
	decision := Decision{Verdict: s.tables.Visit(now, request), HadTicket: who.hasTicket, HadPass: who.passInLink}
	if visitor.Pass != "" && !who.passInLink && decision.Pass == "" {
		decision.Tell(admission.PassInvalid)
	}

	r.observer.CountVerdict(&decision.Verdict, visitor.Purpose)
	if decision.Outcome != admission.Admitted {
		return decision
	}
	if decision.Blind {
		r.observer.CountExempt(observe.FailedOpen)
		decision.Uncounted = observe.FailedOpen
	}
	if visitor.Purpose == admission.Browse {
		decision.Timing = r.observer.StartTiming(now)
	}
	return decision
}

// isInDraw reports whether the tables may need the ticket's lot, which costs a hash.
func (s *state) isInDraw(who *credentials) bool {
	if who.ticket.Claim.Standing == admission.Drawn {
		return true
	}
	return who.hasTicket && s.OpensAt != 0 && s.IsEarly(s.now())
}

// reissue signs a new ticket, if the one in hand no longer says all that it must.
func (s *state) reissue(visitor *Visitor, who *credentials, decision *Decision) {
	// The ticket carries a pass until it can be spent, so the link is needed only once.
	var unspent admission.Pass
	if decision.Pass == admission.PassAccepted && decision.Claim.Standing != admission.Front {
		unspent = who.pass
	}
	hasClaim := decision.Claim.Issued != 0
	hasNewPass := unspent.Expires > who.ticket.Pass.Expires
	if decision.Renew || hasClaim && (who.ticket.Outdated || hasNewPass) {
		decision.CookieName = s.CookieName
		decision.Ticket = s.signer.Sign(decision.Claim, unspent, visitor.Client)
	}
}

// present adds what a visitor who is not admitted is told.
func (s *state) present(decision *Decision) {
	if decision.Outcome == admission.Admitted {
		return
	}
	// Jitter spreads out a crowd that arrived in the same second.
	const jitter = int(admission.Jitter / time.Second)
	decision.RetryAfter = int(s.Refresh/time.Second) - jitter + rand.IntN(2*jitter+1)
	decision.Capacity, decision.Message = s.Capacity, s.Message
	if decision.Outcome == admission.NotOpen {
		decision.OpensAt, decision.OpensIn = s.OpensAt, max(0, s.OpensAt.Sub(s.now()))
	}
}
