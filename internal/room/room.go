// Package room is a live waiting room: it joins the settings, the keys, the
// clock and the tables, and outlives config reloads.
package room

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// startTimeout is how long a request waits for a new room's first Apply. It is
// longer than storageTimeout. A room that is still not up lets everyone pass.
const startTimeout = 5 * time.Second

// Room is one named room. It does nothing until Apply, so a config that is only
// validated, or is rejected, can hold one without effect.
type Room struct {
	name string

	state           atomic.Pointer[state] // nil until Apply or Close
	started         chan struct{}
	ticketsRejected atomic.Uint64
	keepers         keepers

	mu     sync.Mutex // serializes changes of state
	secret generatedSecret
}

// state is replaced whole, so that a request sees one config throughout.
type state struct {
	settings.Settings
	signer *ticket.Signer
	tables *running // nil when the mode is off
}

var offState = &state{Settings: settings.Settings{Mode: settings.Off}}

// New returns a room that has not started.
func New(name string) *Room { return &Room{name: name, started: make(chan struct{})} }

// Name returns the room's name.
func (r *Room) Name() string { return r.name }

// Started reports whether Apply has been called.
func (r *Room) Started() bool { return r.state.Load() != nil }

// Apply starts the room, or changes its settings and keeps every seat and place.
// The secrets must have their placeholders filled in.
func (r *Room) Apply(config settings.Settings, storage Storage, log *zap.Logger) {
	r.mu.Lock()
	defer r.mu.Unlock()

	// Generated secrets go on verifying beside configured ones, so that setting `secret` is a rotation too.
	generated := r.secret.load(r.name, storage, len(config.Secrets) == 0, log)
	secrets := slices.Concat(config.Secrets, generated)
	config.CookieName = cmp.Or(config.CookieName, "wr_"+r.name)
	next := &state{Settings: config, signer: ticket.NewSigner(r.name, config.Bind, secrets[0], secrets[1:]...)}

	if config.Mode == settings.Active {
		if previous := r.state.Load(); previous != nil && previous.tables != nil {
			next.tables = previous.tables
			next.tables.Configure(config.Rules)
		} else {
			next.tables = startTables(config.Rules, &r.keepers)
		}
	}
	r.replaceLocked(next)
}

// Close empties the room. Handlers of an old config that still hold it let everyone pass.
func (r *Room) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replaceLocked(offState)
}

func (r *Room) replaceLocked(next *state) {
	switch previous := r.state.Swap(next); {
	case previous == nil:
		close(r.started)
	case previous.tables != nil && previous.tables != next.tables:
		close(previous.tables.stop)
	}
}

// current waits for the first Apply, which Caddy lets happen only once its listeners serve.
func (r *Room) current() *state {
	if s := r.state.Load(); s != nil {
		return s
	}
	select {
	case <-r.started:
		return r.state.Load()
	case <-time.After(startTimeout):
		return offState
	}
}
