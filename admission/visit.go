package admission

import "github.com/caddywaitingroom/caddy-waitingroom/table"

// Visit decides one request.
func (m *Memory) Visit(now Time, req Request) Verdict {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advanceLocked(now, visitBatch)
	spent := false
	if req.hasPass() {
		_, spent = m.spent.Get(req.Pass.ID)
	}
	pass := req.judge(m.now, spent)
	verdict := m.decideLocked(&req)
	verdict.Tell(pass)
	return verdict
}

func (m *Memory) decideLocked(req *Request) Verdict {
	if !req.HasTicket && req.Purpose <= Poll {
		return m.greetLocked(req)
	}

	claim := &req.Claim
	row, seated := m.seats.Get(claim.ID)
	seated = seated && !m.dismissLocked(&row)
	forSeat, forPlace := m.appraiseLocked(claim)
	if claim.Epoch != m.epoch && claim.Crowded && (forSeat || forPlace) {
		m.hold.recoverFrom(claim.Epoch, m.now, &m.rules)
	}
	switch {
	case req.Purpose == Prefetch:
		return m.peekLocked(claim.ID, forSeat || seated && row.State == inside)
	case req.Purpose.Amends():
		return m.amendLocked(row, seated, forSeat, req)
	case seated:
		return m.occupyLocked(row, req)
	case forSeat:
		return m.occupyLocked(m.restoredSeatLocked(req), req)
	}

	switch place, queued := m.queue.Get(claim.ID); {
	case queued:
		return m.checkInLocked(place, req)
	case forPlace && claim.HadRow:
		return m.checkInLocked(newPlace(claim.ID, claim.Joined), req)
	case forPlace:
		return m.joinLocked(claim.Joined, req)
	case m.hasSpareSeatLocked():
		// From here on the ticket has lapsed, and only lends a newcomer its identity.
		return m.occupyLocked(m.newSeatLocked(claim.ID, m.now), req)
	default:
		return m.joinLocked(m.now, req)
	}
}

// appraiseLocked says what a ticket is good for if its identity has no row.
func (m *Memory) appraiseLocked(claim *Claim) (forSeat, forPlace bool) {
	if spent, ok := m.spent.Get(claim.ID); ok && claim.Joined <= spent.Since || claim.Issued <= m.rules.ClearedAt {
		return false, false
	}
	seatUntil, placeUntil := claim.goodUntil(m.epoch)
	return m.now < min(seatUntil, claim.stayEnds(&m.rules)), m.now < placeUntil
}

// peekLocked lets only an insider's prefetch through.
func (m *Memory) peekLocked(id ID, isInsider bool) Verdict {
	if isInsider {
		return Verdict{Outcome: Admitted, Claim: Claim{ID: id}}
	}
	if m.rules.Gate == GateReleased {
		return Verdict{Outcome: Admitted}
	}
	return m.outsideLocked(Waiting)
}

// outsideLocked begins the verdict for a visitor who is not admitted.
func (m *Memory) outsideLocked(outcome Outcome) Verdict {
	return Verdict{Outcome: m.rules.refine(outcome, m.now), Waiting: m.queue.Len(), Active: m.seats.Len()}
}

// greetLocked answers a request without a ticket. It never adds to the queue or spends
// a pass, because the client may be one that keeps no cookies.
func (m *Memory) greetLocked(req *Request) Verdict {
	if m.hasSpareSeatLocked() {
		return m.seatWithoutCookieLocked(req)
	}
	if refusal, refused := m.refusalLocked(req); refused {
		return refusal
	}
	m.ticketsOut.add(m.now)
	place, standing, ahead := newPlace(req.Claim.ID, m.now), ByArrival, m.queueCountsLocked()
	if m.rules.IsEarly(m.now) {
		standing = Drawn
	}
	if req.hasPass() {
		ahead = m.queue.Before(table.Key{})
	}
	verdict := m.waitingLocked(&place, standing, ahead)
	verdict.Waiting++
	verdict.Claim.HadRow = false
	verdict.Renew = true
	return verdict
}

// joinLocked gives a first row to a visitor whose ticket has come back.
func (m *Memory) joinLocked(joined Time, req *Request) Verdict {
	// Whoever is about to be called takes no place, so the limits on places do not apply.
	if m.rules.Gate != GateReleased && (m.queue.Count(present) > 0 || !m.canSeatLocked()) {
		if refusal, refused := m.refusalLocked(req); refused {
			return refusal
		}
		if m.rules.JoinsPerIP > 0 {
			m.joins.add(req.Address, m.now)
		}
	}
	if req.Claim.Epoch == m.epoch && req.Claim.Joined == joined {
		m.ticketsOut.takeBack(joined)
	}
	return m.checkInLocked(newPlace(req.Claim.ID, joined), req)
}

func (m *Memory) refusalLocked(req *Request) (refusal Verdict, refused bool) {
	switch {
	case m.rules.Gate == GateClosed:
		return m.outsideLocked(Closed), true
	case req.hasPass():
	case m.queue.Len() >= m.rules.QueueLimit():
		return m.outsideLocked(Full), true
	case m.rules.JoinsPerIP > 0 && len(m.joins.recent(req.Address, m.now)) >= m.rules.JoinsPerIP:
		return m.outsideLocked(Limited), true
	}
	return Verdict{}, false
}

// hasSpareSeatLocked reports whether a newcomer may walk in: nobody is waiting
// for the seat, not even those whose first ticket is still on its way back.
func (m *Memory) hasSpareSeatLocked() bool {
	return m.rules.Gate == GateReleased || m.queue.Count(present) == 0 && m.canSeatLocked() &&
		m.freeSeatsLocked() > m.ticketsOut.sum(m.now, m.rules.Round())
}

// canSeatLocked reports whether gate, opening, capacity, holds and rates allow one more seat or turn.
func (m *Memory) canSeatLocked() bool {
	if m.rules.Gate != GateNormal {
		return m.rules.Gate == GateReleased
	}
	return m.freeSeatsLocked() > 0 && m.now >= m.hold.until && !m.rules.IsEarly(m.now) &&
		m.pace.allows(m.now, &m.rules, m.seats.Count(called))
}

func (m *Memory) freeSeatsLocked() int {
	free := m.rules.Capacity - m.seats.Len()
	if free > 0 {
		free -= m.hold.stragglers(m.now, &m.rules)
	}
	return max(0, free)
}
