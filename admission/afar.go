package admission

import "time"

// lapseMargin is how long a ticket must still be good to pass unchecked. Its
// seat must not expire before the tables hear of the request.
const lapseMargin = 5 * time.Second

// Afar decides from the ticket alone, for a node whose tables are elsewhere.
type Afar struct {
	Rules *Rules
	// Epoch is that of the tables when they were last heard from.
	Epoch Epoch
}

// Pass admits an insider whose ticket would make the row again anyway, and needs no renewal.
func (a Afar) Pass(now Time, req *Request) (verdict Verdict, passed bool) {
	claim := &req.Claim
	if !req.HasTicket || req.Purpose == Poll || claim.Issued <= a.Rules.ClearedAt || claim.SeatUntil < now.Add(lapseMargin) {
		return verdict, false
	}
	next := a.prolonged(now, claim)
	next.Epoch = a.Epoch
	if !claim.Covers(&next) {
		return verdict, false
	}
	return Verdict{Outcome: Admitted, Claim: *claim}, true
}

func (a Afar) prolonged(now Time, claim *Claim) Claim {
	next := *claim
	next.Issued, next.SeatUntil, next.PlaceUntil = now, max(claim.SeatUntil, now.Add(a.Rules.IdleTimeout)), 0
	return next
}

// Guess decides while the tables cannot be reached. Insiders go on. Everyone else
// gets the given outcome, unless the gate says otherwise, and a ticket that keeps
// their seniority for later. No seat is given, so none is too many afterwards.
func (a Afar) Guess(now Time, req *Request, others Outcome) Verdict {
	held := req.Claim
	if !req.HasTicket || held.Issued <= a.Rules.ClearedAt {
		held = Claim{ID: held.ID}
	}
	if now < held.withGrace(held.SeatUntil) {
		if req.Purpose != Browse {
			return Verdict{Outcome: Admitted, Claim: held}
		}
		next := a.prolonged(now, &held)
		return Verdict{Outcome: Admitted, Claim: next, Renew: !held.Covers(&next)}
	}

	verdict := Verdict{Outcome: others, Blind: true}
	switch a.Rules.Gate {
	case GateReleased:
		verdict.Outcome = Admitted
	case GatePaused:
		verdict.Outcome = Paused
	case GateClosed:
		verdict.Outcome = Closed
	}
	if req.Purpose == Prefetch || verdict.Outcome == Closed {
		return verdict
	}
	place := Claim{ID: held.ID, Epoch: a.Epoch, Joined: now}
	if now < held.withGrace(held.PlaceUntil) {
		place = held
	}
	place.Issued, place.SeatUntil, place.PlaceUntil = now, 0, now.Add(a.Rules.AbandonAfter)
	verdict.Claim, verdict.Renew = place, held.withGrace(held.PlaceUntil) < place.PlaceUntil
	return verdict
}
