package admission

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// Census is a small summary of a room's tables. If they are lost, it tells the
// next tables how many seats to keep free for the insiders who will come back.
type Census struct {
	Epoch Epoch
	At    Time
	// Waiting counts the waiters, those who were called included.
	Waiting int
	// OnHold says that the tables were still waiting for visitors to come back, whom Waiting leaves out.
	OnHold bool
	// Seats are those who were inside, in order of expiry.
	Seats []SeatGroup
}

// SeatGroup is a number of seats that expire by the same time.
type SeatGroup struct {
	Expires Time
	Count   int
}

// censusStep returns the end of one of a census's spans of time, counted from 1. The first half of
// them cover the idle timeout, and the second half the seats that were extended beyond it.
func censusStep(step int, rules *Rules) time.Duration {
	const half = tuning.CensusSteps / 2
	if step <= half {
		return (rules.IdleTimeout * time.Duration(step) / half).Truncate(Resolution)
	}
	return rules.IdleTimeout + MaxKeep*time.Duration(step-half)/half
}

// Census counts the tables. It takes the lock anew for each page of seats.
func (m *Memory) Census(now Time) Census {
	m.mu.Lock()
	now, rules := max(now, m.now), m.rules
	census := Census{
		Epoch:   m.epoch,
		At:      now,
		Waiting: m.queue.Len() + m.seats.Count(called),
		OnHold:  now < m.hold.until,
		Seats:   append([]SeatGroup(nil), m.reservedLocked(now)...), // or a second crash would forget them
	}
	m.mu.Unlock()

	var counts [tuning.CensusSteps + 1]int
	for row := range rowsOf(m, &m.seats.Table) {
		step := 1
		for step < tuning.CensusSteps && row.At > now.Add(censusStep(step, &rules)) {
			step++
		}
		if row.State == inside {
			counts[step]++
		}
	}
	for step, count := range counts {
		if count > 0 {
			census.Seats = append(census.Seats, SeatGroup{now.Add(censusStep(step, &rules)), count})
		}
	}
	slices.SortStableFunc(census.Seats, func(a, b SeatGroup) int { return cmp.Compare(a.Expires, b.Expires) })
	return census
}

// rowsOf yields a table's rows, and holds the lock only while it reads a page of them.
func rowsOf[V any](m *Memory, t *table.Table[V]) iter.Seq[table.Row[V]] {
	return func(yield func(table.Row[V]) bool) {
		for span := (Span{Limit: MaxPage}); ; {
			m.mu.Lock()
			page := pageOf(t, span, func(_ int, row table.Row[V]) table.Row[V] { return row })
			m.mu.Unlock()
			for _, row := range page.Rows {
				if !yield(row) {
					return
				}
			}
			if page.Next == nil {
				return
			}
			span.After = page.Next
		}
	}
}

// Recover takes the census of lost tables. It reserves their seats until the insiders come back or
// their tickets have lapsed, and if people were waiting, it holds admissions while they come back too.
func (m *Memory) Recover(now Time, lost Census) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now = max(m.now, now)
	if lost.Epoch == m.epoch || lost.At <= m.rules.ClearedAt {
		return
	}
	hadLine := lost.Waiting > 0 || lost.OnHold
	if hadLine && m.now < lost.At.Add(m.rules.AbandonAfter*3/2) {
		m.hold.recoverFrom(lost.Epoch, m.now, &m.rules)
	}
	// Those who are inside already may be the very ones that were counted.
	missing := slices.Clone(reservation(lost.Seats).at(m.now, &m.rules)).without(m.seats.Count(inside))
	if missing.seats() > m.reservedLocked(m.now).seats() {
		m.hold.reserved = missing
	}
}

// reservation is the seats that are kept free for the insiders of lost tables, in order of expiry.
type reservation []SeatGroup

func (m *Memory) reservedLocked(now Time) reservation { return m.hold.reserved.at(now, &m.rules) }

// at leaves out the seats that no ticket can bring back any more. A ticket's grace is at most half an idle timeout.
func (r reservation) at(now Time, rules *Rules) reservation {
	for len(r) > 0 && r[0].Expires.Add(rules.IdleTimeout/2) <= now {
		r = r[1:]
	}
	return r
}

func (r reservation) seats() (total int) {
	for _, group := range r {
		total += group.Count
	}
	return total
}

// without takes out so many of the seats that expire first, which leaves the others reserved for longest.
func (r reservation) without(seats int) reservation {
	for len(r) > 0 && r[0].Count <= seats {
		seats, r = seats-r[0].Count, r[1:]
	}
	if len(r) > 0 {
		r[0].Count -= seats
	}
	return r
}

// claimedBy takes out the seat of an insider who has come back. It expired no earlier than the ticket says.
func (r reservation) claimedBy(claim *Claim) reservation {
	for i := range r {
		if r[i].Expires >= claim.SeatUntil || i == len(r)-1 {
			return append(r[:i], r[i:].without(1)...)
		}
	}
	return r
}
