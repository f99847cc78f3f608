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
	if !req.HasTicket || req.Purpose != Browse && req.Purpose != Prefetch || claim.Issued <= a.Rules.ClearedAt ||
		min(claim.SeatUntil, claim.stayEnds(a.Rules)) < now.Add(lapseMargin) {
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
	next.Issued, next.PlaceUntil = now, 0
	if until := min(now.Add(a.Rules.IdleTimeout), claim.stayEnds(a.Rules)); until > claim.SeatUntil && !a.Rules.IsEarly(now) {
		next.SeatUntil, next.Extended = until, false
	}
	return next
}

// Guess decides while the tables cannot be reached. Insiders go on. Everyone else
// gets the given outcome, unless the gate or the opening says otherwise, and a ticket that keeps
// their seniority for later. No seat is given, so none is too many afterwards.
func (a Afar) Guess(now Time, req *Request, others Outcome) Verdict {
	held := req.Claim
	if !req.HasTicket || held.Issued <= a.Rules.ClearedAt {
		held = Claim{ID: held.ID}
	}
	if now < min(held.seatWithGrace(), held.stayEnds(a.Rules)) {
		if others == Waiting && now >= held.SeatUntil {
			// The seat may be gone. The tables will soon say, so one slow call must not make it good again.
			return Verdict{Outcome: Admitted, Claim: held}
		}
		return a.guessInside(now, &held, req)
	}
	if req.Purpose.Amends() {
		return Verdict{Outcome: Admitted}
	}

	verdict := Verdict{Outcome: a.Rules.refine(Waiting, now), Blind: true}
	if a.Rules.Gate == GateReleased {
		verdict.Outcome = Admitted
	} else if verdict.Outcome == Waiting {
		verdict.Outcome = others
	}
	if req.Purpose == Prefetch || verdict.Outcome == Closed {
		return verdict
	}
	place := Claim{ID: held.ID, Epoch: a.Epoch, Joined: now}
	if now < held.withGrace(held.PlaceUntil) {
		place = held
	}
	if !place.HadRow && now.Sub(held.Issued) > a.Rules.Round() {
		place.Standing = ByArrival
	}
	place.Issued, place.SeatUntil, place.PlaceUntil = now, 0, now.Add(a.Rules.AbandonAfter)
	if a.Rules.IsEarly(now) {
		place.Standing = max(place.Standing, Drawn)
	}
	// A first ticket is in the draw only while it is fresh.
	verdict.Renew = held.withGrace(held.PlaceUntil) < place.PlaceUntil || held.Standing != place.Standing || place.Standing == Drawn && !place.HadRow
	verdict.Claim = place
	verdict.Tell(req.judge(now, false))
	return verdict
}

func (a Afar) guessInside(now Time, held *Claim, req *Request) Verdict {
	next := a.prolonged(now, held)
	switch kept := now.Add(req.Keep); {
	case req.Purpose == Leave:
		next.SeatUntil, next.Extended = min(next.SeatUntil, now.Add(LeaveGrace)), true
	case req.Purpose == Extend && kept > next.SeatUntil && !a.Rules.IsEarly(now):
		next.SeatUntil, next.Extended = kept, true
	case req.Purpose != Browse:
		return Verdict{Outcome: Admitted, Claim: *held}
	}
	return Verdict{Outcome: Admitted, Claim: next, Renew: !held.Covers(&next)}
}
