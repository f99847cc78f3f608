package room

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
)

// tables is where a room's decisions are made. Each method is a whole decision,
// so that a shared store can answer it in one round trip. Visit has no error:
// a visitor gets a verdict whatever has failed.
type tables interface {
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

// activeTables can follow each other, when a reload changes the store.
type activeTables interface {
	HandOver() admission.Epoch
	TakeOver(now admission.Time, lost admission.Epoch)
}

const tickInterval = 100 * time.Millisecond

// running is one life of the tables, with the goroutine that expires their rows
// and gives turns when no request does.
type running struct {
	tables
	node  *store.Node     // nil without a store
	epoch admission.Epoch // of an active room in memory
	// settled is when admission.Settling is over.
	settled admission.Time
	stop    chan struct{}
}

func startTables(s *state, previous *running, open *keepers) *running {
	r := &running{stop: make(chan struct{}), settled: now().Add(admission.Settling)}
	if s.cluster != nil {
		r.node = s.cluster.node
	}
	switch {
	case s.cluster != nil && s.Mode == settings.Monitor:
		r.tables = s.cluster.node.Rehearsal(s.Rules)
	case s.cluster != nil:
		r.tables = s.cluster.node.Tables(s.Rules)
	case s.Mode == settings.Monitor:
		r.tables = admission.NewRehearsal(s.Rules)
	default:
		r.epoch = admission.Epoch(rand.Uint64())
		r.tables = admission.NewMemory(s.Rules, r.epoch)
	}
	r.configure(&s.Settings)
	if previous != nil {
		r.follow(previous.tables)
	}
	go r.tick(open)
	return r
}

func (r *running) follow(previous tables) {
	from, wasActive := previous.(activeTables)
	if to, isActive := r.tables.(activeTables); wasActive && isActive {
		if lost := from.HandOver(); lost != 0 {
			to.TakeOver(now(), lost)
		}
	}
}

func (r *running) configure(s *settings.Settings) {
	r.Configure(s.Rules)
	if r.node != nil {
		r.node.SetFailsClosed(s.FailsClosed)
	}
}

func (r *running) tick(open *keepers) {
	ticker, keeping := time.NewTicker(tickInterval), time.NewTicker(keepInterval)
	defer ticker.Stop()
	defer keeping.Stop()
	for {
		select {
		case <-r.stop:
			return
		case <-keeping.C:
			open.touch(r.tables)
		case <-ticker.C:
			for r.Tick(now()) {
				runtime.Gosched()
			}
		}
	}
}
