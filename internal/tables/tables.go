// Package tables runs a room's tables, of whichever kind its mode and its store call for.
// It ticks them, keeps the seats of open requests, and lists their rows.
package tables

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
)

// Tables is where a room's decisions are made. Each method is a whole decision,
// so that a shared store can answer it in one round trip. Visit has no error:
// a visitor gets a verdict whatever has failed.
type Tables interface {
	Visit(now admission.Time, req admission.Request) admission.Verdict
	Touch(now admission.Time, id admission.ID)
	Tick(now admission.Time) (more bool)
	Configure(rules admission.Rules)
	Clear(now admission.Time) (admission.Time, error)

	Status(now admission.Time) (admission.Status, error)
	Seats(now admission.Time, span admission.Span) (admission.Page[admission.Seat], error)
	Places(now admission.Time, span admission.Span) (admission.Page[admission.Place], error)
	RemoveSeats(now admission.Time, ids []admission.ID, revoke bool) ([]bool, error)
	RemoveWaiters(now admission.Time, ids []admission.ID, revoke bool) ([]bool, error)
	// Totals asks no store.
	Totals() admission.Totals
}

// successive tables can take over from each other, when a reload changes the store. Rehearsals cannot.
type successive interface {
	HandOver() admission.Epoch
	TakeOver(now admission.Time, lost admission.Epoch)
}

const tickInterval = 100 * time.Millisecond

// Running is one life of the tables, with the goroutine that expires their rows
// and gives turns when no request does.
type Running struct {
	Tables
	mode  settings.Mode
	node  *store.Node     // nil in memory
	epoch admission.Epoch // of an active room in memory
	// settled is when admission.Settling is over.
	settled admission.Time
	stop    chan struct{}
}

// Runner owns a room's tables through changes of its mode and store. The zero value has none.
// It is safe for concurrent use.
type Runner struct {
	open openRequests

	mu      sync.Mutex
	current *Running // nil when the mode is off
	// ended and endedTotals are of the tables that came before.
	ended       admission.Epoch
	endedTotals admission.Totals
}

// Configure returns the tables for these rules, or nil if the mode is off. They are the same
// tables as before, with every seat and place, unless the mode or the node has changed.
func (r *Runner) Configure(in *settings.Settings, node *store.Node) *Running {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous, rules := r.current, in.Rules
	if previous != nil && previous.mode == settings.Active && in.Mode != settings.Active {
		r.ended = previous.epoch
	}
	rules.Ended = r.ended
	if previous != nil && previous.mode == in.Mode && previous.node == node {
		previous.Configure(rules)
		return previous
	}

	r.current = nil
	if in.Mode != settings.Off {
		r.current = newRunning(in.Mode, rules, node)
		r.current.takeOver(previous)
		go r.current.tick(&r.open)
	}
	if previous != nil {
		close(previous.stop)
		r.endedTotals = sum(r.endedTotals, previous.Totals())
	}
	return r.current
}

// Totals count over all the tables that the room has had.
func (r *Runner) Totals() admission.Totals {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil {
		return r.endedTotals
	}
	return sum(r.endedTotals, r.current.Totals())
}

func sum(a, b admission.Totals) admission.Totals {
	return admission.Totals{Abandoned: a.Abandoned + b.Abandoned, MissedTurns: a.MissedTurns + b.MissedTurns}
}

func newRunning(mode settings.Mode, rules admission.Rules, node *store.Node) *Running {
	r := &Running{mode: mode, node: node, settled: clock.Now().Add(admission.Settling), stop: make(chan struct{})}
	switch {
	case node != nil && mode == settings.Monitor:
		r.Tables = node.Rehearsal(rules)
	case node != nil:
		r.Tables = node.Tables(rules)
	case mode == settings.Monitor:
		r.Tables = admission.NewRehearsal(rules)
	default:
		r.epoch = admission.Epoch(rand.Uint64())
		r.Tables = admission.NewMemory(rules, r.epoch)
	}
	return r
}

func (r *Running) takeOver(previous *Running) {
	if previous == nil {
		return
	}
	from, wasActive := previous.Tables.(successive)
	to, isActive := r.Tables.(successive)
	if !wasActive || !isActive {
		return
	}
	if lost := from.HandOver(); lost != 0 {
		to.TakeOver(clock.Now(), lost)
	}
}

// AwaitSettled keeps a request without a ticket pending while the tables are very new.
// See admission.Settling. It returns the time afterwards.
func (r *Running) AwaitSettled(now admission.Time) admission.Time {
	if now >= r.settled {
		return now
	}
	time.Sleep(r.settled.Sub(now))
	return clock.Now()
}

func (r *Running) tick(open *openRequests) {
	ticker, touching := time.NewTicker(tickInterval), time.NewTicker(touchInterval)
	defer ticker.Stop()
	defer touching.Stop()
	for {
		select {
		case <-r.stop:
			return
		case <-touching.C:
			open.touch(r.Tables)
		case <-ticker.C:
			for r.Tick(clock.Now()) {
				runtime.Gosched()
			}
		}
	}
}
