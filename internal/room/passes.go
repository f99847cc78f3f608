package room

import (
	"cmp"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/cookies"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/live"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/passes"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// MakePasses signs new passes. The control is the room's own, or a dry run of it, with which none are made.
func (r *Room) MakePasses(control *live.Control, by string, batch passes.Batch) (
	made []string, expires time.Time, warning string, err error,
) {
	s := r.current()
	if s == offState {
		return nil, expires, "", live.ErrNotRunning
	}
	opening := max(s.OpensAt, s.record.NextEntry(s.config.Given, s.config.Schedule, s.now()))
	order, err := batch.Order(control, by, s.now(), opening)
	if err == nil && control == r.Live {
		made = order.Sign(s.signer)
	}
	return made, order.Expires, order.Warning, err
}

// Labels lists the passes by label.
func (r *Room) Labels() []passes.LabelCounts {
	r.uses.Keep()
	return r.current().passes().Labels()
}

func (s *state) passes() passes.Book { return passes.Book{Signer: s.signer, Sale: &s.record.Sale} }

func (r *Room) countPassUse(s *state, pass admission.Pass) {
	label := s.passes().LabelOf(pass)
	r.ledger.CountPass(s.now(), cmp.Or(label, passes.Unlabelled))
	if label != "" {
		r.uses.Count(pass)
	}
}

func (s *state) readStaffPass(text string) (pass admission.Pass, isGood bool) {
	pass, _ = s.passes().Read(text)
	label, _ := ticket.LabelOf(pass)
	return pass, label.Staff && s.now() < pass.Expires
}

// admitStaff lets a staff pass through, whether it is in the link or in the cookie that the link has set.
func (r *Room) admitStaff(s *state, visitor *Visitor) (decision Decision, isStaff bool) {
	inLink, linkIsGood := s.readStaffPass(visitor.Pass)
	var inCookie admission.Pass
	for text := range cookies.Values(visitor.Cookies, s.jar.Staff) {
		inCookie, isStaff = s.readStaffPass(text)
		break
	}
	if !linkIsGood && !isStaff {
		return decision, false
	}
	decision = r.Exempt(observe.Staff)
	decision.HadTicket, decision.HadPass = isStaff, linkIsGood
	if linkIsGood && inLink != inCookie {
		decision.CookieName, decision.Ticket = s.jar.Staff, passes.Trim(visitor.Pass)
		decision.CookieLife = inLink.Expires.Sub(s.now())
		if visitor.Purpose == admission.Browse {
			r.countPassUse(s, inLink)
		}
	}
	return decision, true
}
