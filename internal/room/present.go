package room

import (
	"encoding/hex"
	"math/rand/v2"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/pace"
)

// queueIDBytes is how much of an identity a visitor is shown. A reclaimed place keeps that part.
const queueIDBytes = 4

// present adds what a visitor who is not admitted is told.
func (r *Room) present(s *state, visitor *Visitor, who *credentials, decision *Decision) {
	if decision.Outcome == admission.Admitted {
		return
	}
	now := s.now()
	if decision.Outcome == admission.InviteOnly && s.publicStart > now {
		decision.OpensAt, decision.OpensIn = s.publicStart, s.publicStart.Sub(now)
		decision.Wait = max(time.Second, s.publicQueues.Sub(now))
	}
	pacer := pace.Pacer{Rules: &s.Rules, RefreshMax: s.RefreshMax, LastLength: int(r.lineLength.Load())}
	decision.RetryAfter = pacer.Seconds(&decision.Verdict, rand.Float64())
	if decision.Outcome == admission.Closed { // which may be undone, and must not keep anyone from their turn then
		decision.RetryAfter = min(decision.RetryAfter, 60)
	}
	decision.Capacity, decision.Message = s.Capacity, s.Message
	if decision.Outcome == admission.SignIn {
		decision.SignInURL = visitor.Placeholders.ReplaceAll(s.SignInURL, "")
	}
	decision.CookieRejected = who.cookieRejected && !who.hasTicket
	if visitor.Purpose != admission.Prefetch { // whose verdict says nothing of the place
		decision.Lost = s.lossOf(who, decision)
	}
	if decision.hasPlace() {
		decision.QueueID = hex.EncodeToString(decision.Claim.ID[:queueIDBytes])
		decision.MaySleep = max(s.ReclaimWithin, s.AbandonAfter)
	}

	if decision.Claim.Joined != 0 { // the line does not move before the opening, so that time is no progress
		decision.Waited = decision.Claim.Issued.Sub(decision.Claim.Joined)
		if decision.Claim.Joined < s.OpensAt && s.OpensAt <= now {
			decision.Waited = now.Sub(s.OpensAt)
		}
	}
	if decision.Outcome == admission.NotOpen || decision.Outcome == admission.Paused && s.IsEarly(now) {
		decision.OpensAt, decision.OpensIn = s.OpensAt, max(0, s.OpensAt.Sub(now))
	}
}

// hasPlace reports whether the visitor has a row in the queue.
func (d *Decision) hasPlace() bool { return d.Outcome != admission.Admitted && d.Claim.HadRow }

// ConnectionBudget returns the option connection_budget.
func (r *Room) ConnectionBudget() int { return r.current().ConnectionBudget }
