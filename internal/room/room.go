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

	"github.com/caddywaitingroom/caddy-waitingroom/internal/crawlers"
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
	reportLateStart func()
	ticketsRejected atomic.Uint64
	keepers         keepers

	mu     sync.Mutex // serializes changes of state
	secret generatedSecret
}

// state is replaced whole, so that a request sees one config throughout.
type state struct {
	settings.Settings
	// formerCookieName is still read, so that renaming the cookie ends no seat.
	formerCookieName string
	signer           *ticket.Signer
	tables           *running         // nil when the mode is off
	bots             *crawlers.Ranges // nil also when verified_bots is
}

var offState = &state{Settings: settings.Settings{Mode: settings.Off}}

// Config is a room's settings, with what they refer to read in.
type Config struct {
	// The secrets have their placeholders filled in.
	settings.Settings
	Bots crawlers.Sources
}

// New returns a room that has not started.
func New(name string, log *zap.Logger) *Room {
	return &Room{name: name, started: make(chan struct{}), reportLateStart: sync.OnceFunc(func() {
		log.Error("letting requests pass uncounted, because the room has not started yet", zap.String("room", name))
	})}
}

// Name returns the room's name.
func (r *Room) Name() string { return r.name }

// Started reports whether Apply has been called.
func (r *Room) Started() bool { return r.state.Load() != nil }

// Apply starts the room, or changes its settings and keeps every seat and place.
func (r *Room) Apply(config Config, storage Storage, log *zap.Logger) {
	r.mu.Lock()
	defer r.mu.Unlock()

	// Generated secrets go on verifying beside configured ones, so that setting `secret` is a rotation too.
	generated := r.secret.load(r.name, storage, len(config.Secrets) == 0, log)
	secrets := slices.Concat(config.Secrets, generated)
	config.CookieName = config.CookieNameOf(r.name)
	next := &state{Settings: config.Settings, signer: ticket.NewSigner(r.name, config.Bind, secrets[0], secrets[1:]...)}

	if config.Mode == settings.Active {
		previous := cmp.Or(r.state.Load(), offState)
		if next.formerCookieName = previous.formerCookieName; previous.CookieName != config.CookieName {
			next.formerCookieName = previous.CookieName
		}
		if config.VerifiedBots {
			next.bots = crawlers.Start(config.Bots, previous.bots, storage, log)
		}
		if previous.tables != nil {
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
	previous := r.state.Swap(next)
	if previous == nil {
		close(r.started)
		return
	}
	if previous.tables != nil && previous.tables != next.tables {
		close(previous.tables.stop)
	}
	if previous.bots != nil && previous.bots != next.bots {
		previous.bots.Stop()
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
		r.reportLateStart()
		return offState
	}
}
