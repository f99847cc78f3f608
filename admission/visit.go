package admission

import "github.com/caddywaitingroom/caddy-waitingroom/table"

// Visit decides one request.
func (m *Memory) Visit(now Time, req Request) Verdict {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advanceLocked(now, visitBatch)

	if !req.HasTicket && req.Purpose != Prefetch {
		return m.greetLocked(&req)
	}

	claim := &req.Claim
	forSeat, forPlace := m.appraiseLocked(claim)
	if claim.Epoch != m.epoch && claim.Crowded && (forSeat || forPlace) {
		m.hold.recoverFrom(claim.Epoch, m.now, &m.rules)
	}
	if req.Purpose == Prefetch {
		return m.peekLocked(claim.ID, forSeat)
	}

	if row, ok := m.seats.Get(claim.ID); ok {
		return m.occupyLocked(row, &req)
	}
	place, queued := m.queue.Get(claim.ID)
	switch {
	case forSeat:
		// A waiting row is stale: the tables that gave this seat knew later.
		m.queue.Delete(claim.ID)
		return m.occupyLocked(m.restoredSeatLocked(&req), &req)
	case queued:
		return m.checkInLocked(place, &req)
	case forPlace && claim.HadRow:
		return m.checkInLocked(newPlace(claim.ID, claim.Joined), &req)
	case forPlace:
		return m.joinLocked(claim.Joined, &req)
	case m.hasSpareSeatLocked():
		// From here on the ticket has lapsed, and only lends a newcomer its identity.
		return m.occupyLocked(m.newSeatLocked(claim.ID, m.now), &req)
	default:
		return m.joinLocked(m.now, &req)
	}
}

// appraiseLocked says what a ticket is good for if its identity has no row.
func (m *Memory) appraiseLocked(claim *Claim) (forSeat, forPlace bool) {
	if spent, ok := m.spent.Get(claim.ID); ok && claim.Joined <= spent.Since || claim.Issued <= m.rules.ClearedAt {
		return false, false
	}
	seatUntil, placeUntil := claim.goodUntil(m.epoch)
	return m.now < seatUntil, m.now < placeUntil
}

// peekLocked lets only an insider's prefetch through.
func (m *Memory) peekLocked(id ID, forSeat bool) Verdict {
	if row, ok := m.seats.Get(id); forSeat || ok && row.State == inside {
		return Verdict{Outcome: Admitted, Claim: Claim{ID: id}}
	}
	if m.rules.Gate == GateReleased {
		return Verdict{Outcome: Admitted}
	}
	return m.outsideLocked(Waiting)
}

// outsideLocked begins the verdict for a visitor who is not admitted. The gate has the first word.
func (m *Memory) outsideLocked(outcome Outcome) Verdict {
	if m.rules.Gate == GateClosed {
		outcome = Closed
	} else if m.rules.Gate == GatePaused && outcome == Waiting {
		outcome = Paused
	}
	return Verdict{Outcome: outcome, Waiting: m.queue.Len(), Active: m.seats.Len()}
}

// greetLocked answers a request without a ticket. It never adds to the queue,
// because the client may be one that keeps no cookies.
func (m *Memory) greetLocked(req *Request) Verdict {
	if m.hasSpareSeatLocked() {
		return m.seatWithoutCookieLocked(req)
	}
	if refusal, refused := m.refusalLocked(req.Address); refused {
		return refusal
	}
	m.ticketsOut.add(m.now)
	verdict := m.waitingLocked(table.Key{Since: m.now, ID: req.Claim.ID}, m.queueCountsLocked())
	verdict.Waiting++
	verdict.Claim.HadRow = false
	verdict.Renew = true
	return verdict
}

// joinLocked gives a first row to a visitor whose ticket has come back.
func (m *Memory) joinLocked(joined Time, req *Request) Verdict {
	// Whoever is about to be called takes no place, so the limits on places do not apply.
	if m.rules.Gate != GateReleased && (m.queue.Count(present) > 0 || !m.canSeatLocked()) {
		if refusal, refused := m.refusalLocked(req.Address); refused {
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

func (m *Memory) refusalLocked(address Address) (refusal Verdict, refused bool) {
	switch {
	case m.rules.Gate == GateClosed:
		return m.outsideLocked(Closed), true
	case m.queue.Len() >= m.rules.QueueLimit():
		return m.outsideLocked(Full), true
	case m.rules.JoinsPerIP > 0 && len(m.joins.recent(address, m.now)) >= m.rules.JoinsPerIP:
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

// canSeatLocked reports whether gate, capacity, holds and rates allow one more seat or turn.
func (m *Memory) canSeatLocked() bool {
	if m.rules.Gate != GateNormal {
		return m.rules.Gate == GateReleased
	}
	return m.freeSeatsLocked() > 0 && m.now >= m.hold.until && m.pace.allows(m.now, &m.rules, m.seats.Count(called))
}

func (m *Memory) freeSeatsLocked() int {
	free := m.rules.Capacity - m.seats.Len()
	if free > 0 {
		free -= m.hold.stragglers(m.now, &m.rules)
	}
	return max(0, free)
}
