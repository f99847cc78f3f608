// Package sleep corrects the estimated wait for waiters whose phones are asleep.
//
// The tables count only those ahead who are checking in. A sleeper comes back ahead of them all the
// same. Each key says when its holder last checked in, so polls show how much of their wait people sleep.
package sleep

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// memory is how far back the share of sleep is measured.
	memory = 10 * time.Minute
	// priorAwake keeps the first few sleepers of a short line from swaying the estimate.
	priorAwake = time.Hour
	// maxFactor bounds what an outage can do, after which everyone seems to have slept.
	maxFactor = 2
)

// Meter measures one node's waiters. The zero value has seen no sleep. It is safe for concurrent use.
type Meter struct {
	extra atomic.Uint64 // the bits of asleep over awake

	mu            sync.Mutex
	asOf          time.Duration
	awake, asleep float64 // fading sums of seconds
}

// CheckIn notes a waiter who was silent for so long, and counted as present for the first part of that.
// Now is the time since any fixed moment.
func (m *Meter) CheckIn(now, silent, present time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.awake += min(max(0, silent), present).Seconds()
	m.asleep += max(0, silent-present).Seconds()
	elapsed := now - m.asOf
	if elapsed < time.Second {
		return
	}
	keep := math.Exp(-elapsed.Seconds() / memory.Seconds())
	m.asOf, m.awake, m.asleep = now, m.awake*keep, m.asleep*keep
	m.extra.Store(math.Float64bits(m.asleep / (m.awake + priorAwake.Seconds())))
}

// Correct returns a wait as it will be with the sleepers who come back.
func (m *Meter) Correct(wait time.Duration) time.Duration {
	factor := min(1+math.Float64frombits(m.extra.Load()), maxFactor)
	return time.Duration(float64(wait) * factor)
}
