package admission

import (
	"math"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// flow measures how fast seats turn over and how fast waiters give up.
// All four sums fade, so that they follow the crowd of the moment.
type flow struct {
	asOf Time

	// seatSeconds over stays is the mean time that one visitor takes a seat for.
	// Time beyond the idle timeout counts as it passes, not when the stay ends:
	// short stays end first, and on their own would make the estimate too short.
	seatSeconds, stays float64

	// departures over waiterSeconds is the rate at which one waiter gives up.
	departures, waiterSeconds float64
}

// staysRemembered is how many stays the mean time in a seat is taken over.
func staysRemembered(rules *Rules) float64 {
	stays := tuning.TurnoversRemembered * float64(rules.Capacity)
	return min(max(stays, tuning.MinStaysRemembered), tuning.MaxStaysRemembered)
}

func newFlow(rules *Rules) flow {
	weight := staysRemembered(rules) * tuning.PriorWeight
	return flow{stays: weight, seatSeconds: weight * tuning.PriorSeatTime * rules.IdleTimeout.Seconds()}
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
	if elapsed < tuning.FlowInterval {
		return
	}
	f.asOf = m.now
	seconds := min(elapsed, tuning.MaxFlowGap).Seconds()
	longStays := m.seats.Before(table.Key{Since: m.now.Add(-m.rules.IdleTimeout)}).Total()
	f.seatSeconds += seconds * float64(longStays)
	keep := math.Exp(-seconds / tuning.PatienceMemory.Seconds())
	f.departures *= keep
	// A departure shows only after TurnValidity, so newer waiters are no evidence yet.
	observed := m.queue.Before(table.Key{Since: m.now.Add(-m.rules.TurnValidity)})[present]
	f.waiterSeconds = f.waiterSeconds*keep + seconds*float64(observed)
}
