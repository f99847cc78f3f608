package admission

import (
	"math"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

const (
	// Until stays have ended, a seat is taken to last this many idle timeouts.
	priorSeatTime = 1.5
	// patienceMemory is how far back the rate of giving up is measured.
	patienceMemory = 10 * time.Minute
)

// flow measures how fast seats turn over and how fast waiters give up.
// All four sums fade, so that they follow the crowd of the moment.
type flow struct {
	asOf Time

	// seatSeconds over stays is the mean time that one visitor takes a seat for.
	// Time beyond the idle timeout counts as it passes, not when the stay ends:
	// short stays end first, and on their own would flatter the estimate.
	seatSeconds, stays float64

	// departures over waiterSeconds is the rate at which one waiter gives up.
	departures, waiterSeconds float64
}

// staysRemembered is two turnovers of the room, within what is steady and still responsive.
func staysRemembered(rules *Rules) float64 { return min(max(2*float64(rules.Capacity), 20), 2000) }

func newFlow(rules *Rules) flow {
	weight := staysRemembered(rules) / 8
	return flow{stays: weight, seatSeconds: weight * priorSeatTime * rules.IdleTimeout.Seconds()}
}

func (f *flow) seatFreed(held time.Duration, rules *Rules) {
	keep := 1 - 1/staysRemembered(rules)
	f.seatSeconds = f.seatSeconds*keep + min(held, rules.IdleTimeout).Seconds()
	f.stays = f.stays*keep + 1
}

func (f *flow) turnMissed(held time.Duration, rules *Rules) {
	f.seatSeconds += min(held, rules.IdleTimeout).Seconds()
}

func (f *flow) waiterLeft()     { f.departures++ }
func (f *flow) waiterReturned() { f.departures = max(0, f.departures-1) }

func (m *Memory) observeFlowLocked() {
	f := &m.flow
	elapsed := m.now.Sub(f.asOf)
	if elapsed < time.Second {
		return
	}
	f.asOf = m.now
	// Ticks come far more often, so a longer gap is a stopped process, not crowd behaviour.
	seconds := min(elapsed, 5*time.Second).Seconds()
	longStays := m.seats.Before(table.Key{Since: m.now.Add(-m.rules.IdleTimeout)}).Total()
	f.seatSeconds += seconds * float64(longStays)
	keep := math.Exp(-seconds / patienceMemory.Seconds())
	f.departures *= keep
	// A departure shows only after TurnValidity, so newer waiters are no evidence yet.
	observed := m.queue.Before(table.Key{Since: m.now.Add(-m.rules.TurnValidity)})[present]
	f.waiterSeconds = f.waiterSeconds*keep + seconds*float64(observed)
}
