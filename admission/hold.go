package admission

import (
	"slices"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
)

// hold pauses admissions while the tables are known to be missing people.
type hold struct {
	until Time

	lastCheckIn  Time
	nextRecovery Time
	lostEpochs   []Epoch   // of the latest lost tables, each of which starts only one recovery
	restored     perSecond // seats made again from lost tables
	reserved     reservation
}

// recoverFrom gives those who held rows in lost tables time to make them again.
// The limits keep two instances that wrongly share traffic, or a flapping
// failover, from closing the room for good.
func (h *hold) recoverFrom(lost Epoch, now Time, rules *Rules) {
	if lost == rules.Ended || slices.Contains(h.lostEpochs, lost) {
		return
	}
	h.lostEpochs = append(h.lostEpochs, lost)
	if len(h.lostEpochs) > tuning.MaxLostEpochs {
		h.lostEpochs = h.lostEpochs[1:]
	}
	if now >= h.nextRecovery {
		h.until = max(h.until, now.Add(rules.Recovery))
		h.nextRecovery = now.Add(rules.AbandonAfter)
	}
}

// isRestoring reports whether the waiters of lost tables may still be coming back.
func (h *hold) isRestoring(now Time, rules *Rules) bool {
	began := h.nextRecovery.Add(-rules.AbandonAfter)
	return now < began.Add(max(rules.Recovery, rules.Round()))
}

// seatsStillToReturn guesses how many insiders of the lost tables have yet to come back: as many as
// did in the last half of a recovery time. Fewer return as time goes on, so that is enough.
func (h *hold) seatsStillToReturn(now Time, rules *Rules) int {
	if now >= h.nextRecovery || rules.Recovery == 0 {
		return 0
	}
	return h.restored.sum(now, min(rules.Recovery/2, tuning.MaxReturnWindow))
}

// holdAfterSilence starts a hold if no waiter has checked in for so long that all count as away,
// as after a network failure. Seats would otherwise go to whoever happens to be back first.
func (h *hold) holdAfterSilence(now Time, rules *Rules) {
	if now.Sub(h.lastCheckIn) >= rules.TurnValidity {
		h.until = max(h.until, now.Add(rules.Round()))
	}
}

// isCrowdedLocked is also true during a hold, when the seats are few only because people have yet to come back.
func (m *Memory) isCrowdedLocked() bool {
	return m.rules.IsCrowded(m.seats.Len()) || m.now < m.hold.until
}

// HandOver returns the epoch that other tables must recover from if they replace these, or zero.
func (m *Memory) HandOver() Epoch {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.queue.Len() > 0 || m.isCrowdedLocked() {
		return m.epoch
	}
	return 0
}

// TakeOver starts the recovery from tables that were handed over, without waiting for one of their tickets.
func (m *Memory) TakeOver(now Time, lost Epoch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hold.recoverFrom(lost, now, &m.rules)
}
