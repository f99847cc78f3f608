package room

import (
	"cmp"
	"regexp"
	"strings"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// Under the option identity, a visitor's identity is a keyed hash of the account's name. So all of an
// account's browsers find one row, and the tables need no rule for it. A ticket still stands for the
// account by itself, which spares check-ins the authentication.

// template is an option that holds placeholders.
type template struct {
	text string
	// empty is what it comes to if they are all empty.
	empty string
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func newTemplate(text string) template { return template{text, placeholder.ReplaceAllString(text, "")} }

// fill returns nothing if the request fills in none of the placeholders.
func (t template) fill(visitor *Visitor) string {
	if t.text == "" {
		return ""
	}
	filled := visitor.Placeholders.ReplaceAll(t.text, "")
	if filled == t.empty {
		return ""
	}
	return filled
}

// identifyAccount keeps only the credentials that go with the request's account. It reports false if that leaves none.
func (s *state) identifyAccount(visitor *Visitor, who *credentials) bool {
	held, now := &who.ticket.Claim, s.now()
	name := strings.TrimSpace(s.identity.fill(visitor))
	if name != "" {
		s.noteIdentity(true)
	}
	// A ticket from before the option was set, or the secret was replaced, is good for its row and for no other.
	isStillGood := held.HadRow && held.Issued > s.ClearedAt && now < max(held.SeatUntil, held.PlaceUntil)
	var account admission.ID
	switch {
	case who.hasTicket && isStillGood && !s.signer.CanTellAccount(held.ID):
		who.key, who.keyLoss, who.hasNoAccount = nil, "", true
		return true
	case name != "":
		account = s.signer.Account(name, held.ID)
	case who.hasTicket && ticket.IsAccount(held.ID):
		account = held.ID
	case who.key != nil && who.keyLoss == "" && ticket.IsAccount(who.key.Claim.ID):
		account = who.key.Claim.ID
	default:
		if visitor.Purpose == admission.Browse {
			s.noteIdentity(false)
		}
		return false
	}
	if who.key != nil && who.key.Claim.ID != account {
		who.key, who.keyLoss = nil, ""
	}
	if !who.hasTicket || held.ID != account {
		// The account vouches for a newcomer as a cookie that has come back would. Another's ticket is overwritten.
		now -= now % admission.Time(admission.Resolution)
		claim := admission.Claim{ID: account, Issued: now, Joined: now}
		if !who.passInLink { // a pass holder walks into a free seat instead, since a place would spend the pass
			claim.PlaceUntil, who.pass = now.Add(s.AbandonAfter), admission.Pass{}
		}
		who.ticket, who.hasTicket, who.isNew, who.cookieRejected = ticket.Verified{Claim: claim}, true, true, false
	}
	return true
}

// requireAccount takes back the new row of a ticket without an account, whose own was revoked or has ended.
func (s *state) requireAccount(visitor *Visitor, who *credentials) {
	both := []tables.Name{tables.Queue, tables.Inside}
	_, _ = s.remove([]admission.ID{who.ticket.Claim.ID}, false, both) // or else it expires
	who.hasTicket, who.hasNoAccount = false, false
	if !s.identifyAccount(visitor, who) {
		*who = credentials{mustSignIn: true}
	}
}

// noteIdentity warns once for each load of the config, unless a request has had an identity first.
func (s *state) noteIdentity(found bool) {
	s.firstIdentity.Do(func() {
		if !found {
			s.host.Log.Warn("identity is empty, and no request has had one yet. If this visitor was signed in, the room "+
				"runs before authentication, as it does by default: put both in a route block, authentication first",
				zap.String("identity", s.Identity))
		}
	})
}

// nameAccount gives a visitor who is refused a ticket that is good for nothing, so that their polls name the account.
func (s *state) nameAccount(visitor *Visitor, who *credentials, decision *Decision) {
	if who.isNew && decision.Ticket == "" {
		decision.CookieName = cmp.Or(decision.CookieName, s.freeSlot(visitor))
		name := admission.Claim{ID: who.ticket.Claim.ID, Issued: who.ticket.Claim.Issued}
		decision.Ticket = s.signer.Sign(name, admission.Pass{}, visitor.Client)
	}
}

// withoutAccount decides a request that has neither a ticket nor an identity.
func (s *state) withoutAccount(now admission.Time, visitor *Visitor) admission.Verdict {
	if visitor.Purpose != admission.Anonymous {
		return admission.Verdict{Outcome: admission.SignIn}
	}
	// A browser sends no credentials for a manifest or the like, even if its user is signed in.
	return s.tables.Visit(now, admission.Request{Purpose: admission.Anonymous, Address: s.signer.Address(visitor.Address)})
}
