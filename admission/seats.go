package admission

import "github.com/caddywaitingroom/caddy-waitingroom/table"

// In a seat's row, Since is when the seat was given and At is when it expires.
type seatRow = table.Row[seat]

const (
	inside table.State = iota
	called
)

type seat struct {
	joined   Time
	entered  Time
	lastSeen Time
	// stood is the Since of the place that led here.
	stood Time
	// extended is until when the seat was last extended.
	extended Time
	// ticketsLapse is when the last of the tickets that led here stops being good.
	ticketsLapse Time
	address      Address // while awaitingCookie
	cookie       cookieState
	// leaving says that the stay was cut short, and that nothing prolongs it.
	leaving bool
}

type cookieState uint8

const (
	cookieSeen     cookieState = iota
	awaitingCookie             // counts towards Rules.CookielessSeats
	onProbation                // beyond them, so it lasts only briefSeat
)

// newSeatLocked reserves a seat that canSeatLocked has allowed. The caller stores the row.
func (m *Memory) newSeatLocked(id ID, joined Time) seatRow {
	m.pace.giveTurn(m.now, &m.rules)
	return seatRow{Key: table.Key{Since: m.now, ID: id}, State: called, Value: seat{joined: joined}}
}

func (m *Memory) firstExpiryLocked(entered Time) Time {
	return min(entered.Add(m.rules.IdleTimeout), m.rules.stayEnds(entered, 0))
}

func (m *Memory) enterLocked(row *seatRow) {
	row.State = inside
	row.At = m.firstExpiryLocked(m.now)
	row.Value.entered, row.Value.lastSeen = m.now, m.now
	m.pace.entries.add(m.now)
}

func (m *Memory) seatWithoutCookieLocked(req *Request) Verdict {
	row := m.newSeatLocked(req.Claim.ID, m.now)
	if m.rules.Gate == GateReleased {
		// No capacity bounds these, so the row and the entry wait for the cookie, as a place does.
		row.At, row.Value.entered = m.firstExpiryLocked(m.now), m.now
		claim := m.seatClaimLocked(&row)
		claim.HadRow = false
		return Verdict{Outcome: Admitted, Claim: claim, Renew: true}
	}
	m.enterLocked(&row)
	if limit := m.rules.CookielessSeats; limit > 0 && m.cookieless[req.Address] >= limit {
		row.Value.cookie = onProbation
		row.At = min(row.At, m.now.Add(briefSeat))
	} else {
		row.Value.cookie, row.Value.address = awaitingCookie, req.Address
		m.cookieless[req.Address]++
	}
	m.seats.Put(row)

	claim := m.seatClaimLocked(&row)
	if row.Value.cookie == onProbation {
		// A person who read the first page for a while must not go to the back.
		claim.PlaceUntil = m.now.Add(m.rules.AbandonAfter)
	}
	return Verdict{Outcome: Admitted, Claim: claim, Renew: true, Entered: true}
}

// restoredSeatLocked makes the row that a seat ticket vouches for, whatever the capacity.
func (m *Memory) restoredSeatLocked(req *Request) seatRow {
	claim := &req.Claim
	// A waiting row is stale: the tables that gave this seat knew later.
	m.queue.Delete(claim.ID)
	delete(m.passOf, claim.ID)
	if claim.Epoch != m.epoch {
		m.hold.restored.add(m.now)
	}
	if !claim.HadRow {
		return m.newSeatLocked(claim.ID, claim.Joined)
	}
	goodUntil, _ := claim.goodUntil(m.epoch)
	return seatRow{
		Key:   table.Key{Since: m.now, ID: claim.ID},
		At:    max(claim.SeatUntil, min(goodUntil, m.now.Add(m.rules.IdleTimeout), claim.stayEnds(&m.rules))),
		State: inside,
		Value: seat{joined: claim.Joined, entered: claim.Entered, lastSeen: m.now, ticketsLapse: m.placesLapseLocked()},
	}
}

// placesLapseLocked is when every place ticket so far has lapsed, with the grace of those from lost tables.
func (m *Memory) placesLapseLocked() Time { return m.now.Add(m.rules.AbandonAfter * 3 / 2) }

// occupyLocked admits a ticket's holder to a seat that is theirs, and stores the row.
func (m *Memory) occupyLocked(row seatRow, req *Request) Verdict {
	claim, seat := &req.Claim, &row.Value
	entering := row.State == called
	if entering {
		m.enterLocked(&row)
		seat.ticketsLapse = m.placesLapseLocked()
		delete(m.passOf, row.ID)
	}
	if req.HasTicket {
		if seat.cookie == onProbation && !seat.leaving {
			row.At = max(row.At, m.firstExpiryLocked(seat.entered))
		}
		m.stopAwaitingCookieLocked(seat)
	}
	if claim.Extended && claim.Joined == seat.joined {
		m.extendLocked(&row, claim.SeatUntil)
	}
	switch {
	case req.Purpose == Browse:
		m.prolongLocked(&row)
	case req.Purpose == Leave:
		m.cutShortLocked(&row, m.now.Add(LeaveGrace))
	case req.Purpose == Extend && !m.rules.IsEarly(m.now):
		m.extendLocked(&row, m.now.Add(req.Keep))
	}
	forSeat, forPlace := claim.goodUntil(m.epoch)
	seat.ticketsLapse = max(seat.ticketsLapse, forSeat, forPlace)
	if m.rules.Gate != GateReleased || m.seats.Len() < MaxWaiters || m.hasSeatLocked(row.ID) {
		m.seats.Put(row)
	}

	next := m.seatClaimLocked(&row)
	return Verdict{Outcome: Admitted, Claim: next, Renew: !claim.Covers(&next), Entered: entering}
}

func (m *Memory) hasSeatLocked(id ID) bool {
	_, ok := m.seats.Get(id)
	return ok
}

// Touch prolongs the seat of a visitor whose request is still open.
func (m *Memory) Touch(now Time, id ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = max(m.now, now)
	if row, ok := m.seats.Get(id); ok && row.State == inside {
		m.prolongLocked(&row)
		m.seats.Put(row)
	}
}

func (m *Memory) prolongLocked(row *seatRow) {
	life := m.rules.IdleTimeout
	if row.Value.cookie == onProbation {
		life = briefSeat
	}
	if !row.Value.leaving && !m.rules.IsEarly(m.now) {
		// Never earlier than before: a ticket may run that long, even if the timeout was lowered.
		row.At = max(row.At, min(m.now.Add(life), m.rules.stayEnds(row.Value.entered, row.Value.extended)))
	}
	row.Value.lastSeen = m.now
}

func (m *Memory) stopAwaitingCookieLocked(seat *seat) {
	if seat.cookie == awaitingCookie {
		if m.cookieless[seat.address]--; m.cookieless[seat.address] == 0 {
			delete(m.cookieless, seat.address)
		}
	}
	seat.cookie, seat.address = cookieSeen, 0
}

func (m *Memory) seatClaimLocked(row *seatRow) Claim {
	return Claim{
		ID: row.ID, Epoch: m.epoch, Issued: m.now,
		Joined: row.Value.joined, Entered: row.Value.entered, SeatUntil: row.At, Extended: row.At == row.Value.extended,
		HadRow: true, Crowded: m.isCrowdedLocked(),
	}
}
