package room

import (
	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// IsOff reports whether the room does nothing with any request.
func (r *Room) IsOff() bool { return r.currentForVisitors().Mode == settings.Off }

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

// Exempt counts a request that needs no seat, and returns the decision for it.
func (r *Room) Exempt(why observe.Exemption) Decision {
	r.observer.CountExempt(why)
	return Decision{Verdict: admission.Verdict{Outcome: admission.Admitted}, Uncounted: why}
}

// rehearse is Visit in monitor mode. It sets no cookie, so visitors are told apart by monitor_key or by their client.
func (r *Room) rehearse(s *state, visitor *Visitor) Decision {
	name := s.monitorKey.fill(visitor)
	request := admission.Request{Purpose: visitor.Purpose}
	request.Claim.ID = s.signer.Pseudonym(name, visitor.Client)
	if name != "" { // the request that was given the session came without it
		request.Formerly = s.signer.Pseudonym("", visitor.Client)
	}
	now := clock.Now()
	decision := Decision{Verdict: s.tables.Visit(now, request), Uncounted: observe.Monitored}
	if visitor.Purpose == admission.Poll {
		return decision
	}
	if visitor.Purpose != admission.Browse { // which makes nobody a visitor, but keeps one who is
		s.tables.Touch(now, request.Claim.ID)
	}
	return decision
}

// NoteCaller lists, in monitor mode, a request from a client that is no browser.
func (r *Room) NoteCaller(method, path string) {
	callers := r.current().callers
	if callers != nil {
		callers.Note(method, path)
	}
}
