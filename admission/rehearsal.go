package admission

import (
	"sync"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// MaxRehearsed bounds a Rehearsal's table.
const MaxRehearsed = 1_000_000

// Rehearsal is monitor mode: it admits everyone, and counts what a room would have done.
// The ID of a Request is whatever tells one visitor from another.
// It is safe for concurrent use.
type Rehearsal struct {
	mu    sync.Mutex
	rules Rules
	now   Time

	// In a row, Since is the first request and At is the last. The state follows
	// the rates alone, so that a change of capacity shows in Status at once.
	visitors       table.Table[struct{}]
	rates          rates
	arrivals       perSecond
	saturatedUntil Time
}

const (
	withinRates table.State = iota
	heldByRates
)

// NewRehearsal returns an empty Rehearsal.
func NewRehearsal(rules Rules) *Rehearsal { return &Rehearsal{rules: rules} }

// Configure changes the rules.
func (r *Rehearsal) Configure(rules Rules) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rules = rules
}

// Visit counts a visitor. Polls and prefetches are no sign of one.
func (r *Rehearsal) Visit(now Time, req Request) Verdict {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = max(r.now, now)
	id := req.Claim.ID
	switch {
	case req.Purpose != Browse:
	case r.touchLocked(id): // a known visitor
	case r.renameLocked(req.Formerly, id): // known under another identity
	case r.visitors.Len() >= MaxRehearsed:
		r.saturatedUntil = r.now.Add(r.rules.IdleTimeout)
	default:
		r.arrivals.add(r.now)
		r.visitors.Put(table.Row[struct{}]{Key: table.Key{Since: r.now, ID: id}, At: r.now, State: heldByRates})
		r.releaseOneLocked()
	}
	return Verdict{Outcome: Admitted, Claim: Claim{ID: id}}
}

// Touch notes a request that is still open.
func (r *Rehearsal) Touch(now Time, id ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = max(r.now, now)
	r.touchLocked(id)
}

func (r *Rehearsal) touchLocked(id ID) bool {
	row, known := r.visitors.Get(id)
	if known {
		row.At = r.now
		r.visitors.Put(row)
	}
	return known
}

func (r *Rehearsal) renameLocked(from, to ID) bool {
	row, known := r.visitors.Delete(from)
	if known {
		row.ID, row.At = to, r.now
		r.visitors.Put(row)
	}
	return known
}

// releaseOneLocked moves the longest-held visitor on if the rates allow, and reports whether it did.
func (r *Rehearsal) releaseOneLocked() bool {
	row, ok := r.visitors.First(heldByRates)
	if !ok || !r.rates.allows(r.now, &r.rules, 0) {
		return false
	}
	r.rates.takeToken(r.now, &r.rules)
	r.rates.entries.add(r.now)
	row.State = withinRates
	r.visitors.Put(row)
	return true
}

// Tick forgets idle visitors, and counts held ones in as the rates allow. Call it like [Memory.Tick].
func (r *Rehearsal) Tick(now Time) (more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now = max(r.now, now)
	idleSince := r.now.Add(-r.rules.IdleTimeout)
	for range tuning.TickBatch {
		if row, ok := r.visitors.Due(withinRates, idleSince); ok {
			r.visitors.Delete(row.ID)
		} else if row, ok := r.visitors.Due(heldByRates, idleSince); ok {
			r.visitors.Delete(row.ID)
		} else if !r.releaseOneLocked() {
			return false
		}
	}
	return true
}

// Status returns what a room would have done. It changes nothing.
func (r *Rehearsal) Status(now Time) (Status, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Status{
		Population:         r.visitors.Len(),
		WouldAdmit:         min(r.visitors.Count(withinRates), r.rules.Capacity),
		AdmittedLastMinute: r.arrivals.sum(now, tuning.SurgeWindow),
		Saturated:          now < r.saturatedUntil,
	}, nil
}

// Totals are zero: nobody waits.
func (*Rehearsal) Totals() Totals { return Totals{} }

// Seats lists the visitors, in order of arrival.
func (r *Rehearsal) Seats(_ Time, span Span) (Page[Seat], error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return pageOf(&r.visitors, span, func(_ int, row table.Row[struct{}]) Seat {
		return Seat{ID: row.ID, LastSeen: row.At, Expires: row.At.Add(r.rules.IdleTimeout)}
	}), nil
}

// Places is empty: nobody waits.
func (*Rehearsal) Places(Time, Span) (Page[Place], error) { return Page[Place]{}, nil }

// RemoveSeats forgets visitors until their next request.
func (r *Rehearsal) RemoveSeats(_ Time, ids []ID, _ bool) ([]bool, error) {
	return eachLocked(&r.mu, ids, func(id ID) bool {
		_, ok := r.visitors.Delete(id)
		return ok
	}), nil
}

// RemoveWaiters finds nobody.
func (*Rehearsal) RemoveWaiters(_ Time, ids []ID, _ bool) ([]bool, error) {
	return make([]bool, len(ids)), nil
}

// Clear forgets everyone.
func (r *Rehearsal) Clear(now Time) (Time, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.visitors, r.rates, r.arrivals, r.saturatedUntil = table.Table[struct{}]{}, rates{}, perSecond{}, 0
	return now, nil
}
