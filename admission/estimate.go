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
	// Until waiters have been seen to give up, they are taken to have this much
	// patience on average. The guess weighs as much as priorDepartures real ones.
	priorPatience   = time.Hour
	priorDepartures = 5
	// maxWait keeps a tiny admission rate from overflowing a Duration.
	maxWait = 365 * 24 * time.Hour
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

// secondsToServe returns how long a line takes to clear at perSecond turns a
// second while its members also give up: dn/dt = -perSecond - giveUp*n.
func (f *flow) secondsToServe(line, perSecond float64) float64 {
	giveUp := (f.departures + priorDepartures) / (f.waiterSeconds + priorDepartures*priorPatience.Seconds())
	return math.Log1p(giveUp*line/perSecond) / giveUp
}

// estimateLocked returns the wait behind so many present waiters: the longest
// of what the hold, the seats and each rate impose.
func (m *Memory) estimateLocked(ahead int) time.Duration {
	f, rules := &m.flow, &m.rules
	if rules.Gate == GateReleased {
		return 0
	}
	wait := max(0, m.hold.until.Sub(m.now).Seconds())

	if line := ahead - m.freeSeatsLocked(); line >= 0 {
		// A room that filled all at once frees nothing until the first seat expires.
		firstFree := min(m.seats.Earliest(inside), m.now.Add(rules.IdleTimeout))
		excess := max(0, m.seats.Len()-rules.Capacity)
		turnover := float64(rules.Capacity) * f.stays / f.seatSeconds // Little's law
		wait = max(wait, firstFree.Sub(m.now).Seconds()+f.secondsToServe(float64(line+excess), turnover))
	}
	if rules.Surge > 0 {
		if line := ahead - m.pace.surgeLeft(m.now, rules, m.seats.Count(called)); line >= 0 {
			firstFree := m.pace.entries.untilSumFalls(m.now, surgeWindow).Seconds()
			wait = max(wait, firstFree+f.secondsToServe(float64(line), float64(rules.Surge)/surgeWindow.Seconds()))
		}
	}
	if rate := rules.AdmissionRate; rate > 0 {
		line := max(0, float64(ahead+1)-m.pace.turns.tokens(m.now, rate))
		wait = max(wait, f.secondsToServe(line, rate))
	}
	return time.Duration(min(wait, maxWait.Seconds()) * float64(time.Second))
}
