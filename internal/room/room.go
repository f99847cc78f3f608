// Package room is a live waiting room: it joins the settings, the keys, the
// clock and the tables, and outlives config reloads.
package room

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/crawlers"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/history"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// startTimeout is how long a request waits for a new room's first Apply. It is
// longer than storageTimeout. A room that is still not up lets everyone pass.
const startTimeout = 5 * time.Second

// Config is a room as Caddy's config wants it, with what that refers to read in.
type Config struct {
	Given settings.Given
	// Secrets and AlertWebhook have their placeholders filled in.
	Secrets      []string
	AlertWebhook string
	// Store is nil for tables in memory.
	Store *store.Address
	Bots  crawlers.Sources
	Uses  []Use
}

// Host is what a room needs of the running Caddy.
type Host struct {
	Storage Storage
	Log     *zap.Logger
	// Emit raises a Caddy event, and returns when its handlers have.
	Emit func(name string, data map[string]any)
}

// Room is one named room. It does nothing until Apply, so a config that is only
// validated, or is rejected, can hold one without effect.
type Room struct {
	name string

	state           atomic.Pointer[state] // nil until Apply or Close
	started, closed chan struct{}
	// awaitStart waits once, for all callers together.
	awaitStart func()

	keepers  keepers
	counters counters
	history  history.History
	// nextTimed is when the backend's health is next looked at.
	nextTimed          atomic.Int64
	alerting           atomic.Bool
	rejectedLastMinute atomic.Uint64

	mu      sync.Mutex // serializes changes of state
	secret  generatedSecret
	secrets []string // the first signs
	// liveRead is false until storage has told what live changes there were, or a new one has been made.
	liveRead bool

	saving  sync.Mutex // one write at a time, so that a slow one cannot land after a later one
	unsaved atomic.Bool
}

// state is replaced whole, so that a request sees one config throughout.
type state struct {
	// Settings are those in force: the config's, under the live changes.
	settings.Settings
	config Config
	live   liveRecord
	host   Host

	// formerCookieName is still read, so that renaming the cookie ends no seat.
	formerCookieName string
	// emptyMonitorKey is what monitor_key comes to if its placeholders are all empty.
	emptyMonitorKey string
	signer          *ticket.Signer
	cluster         *cluster         // nil without a store
	tables          *running         // nil when the mode is off
	bots            *crawlers.Ranges // nil also when verified_bots is
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

var offState = &state{Settings: settings.Settings{Mode: settings.Off}}

// New returns a room that has not started.
func New(name string, log *zap.Logger) *Room {
	r := &Room{name: name, started: make(chan struct{}), closed: make(chan struct{})}
	r.counters.init(name)
	r.awaitStart = sync.OnceFunc(func() {
		select {
		case <-r.started:
		case <-time.After(startTimeout):
			log.Error("letting requests pass uncounted, because the room has not started yet", zap.String("room", name))
		}
	})
	return r
}

// Name returns the room's name.
func (r *Room) Name() string { return r.name }

// Started reports whether Apply has been called.
func (r *Room) Started() bool { return r.state.Load() != nil }

// Apply starts the room, or gives it a new config and keeps every seat and place.
func (r *Room) Apply(config Config, host Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()

	// Generated secrets go on verifying beside configured ones, so that setting `secret` is a rotation too.
	r.secrets = slices.Concat(config.Secrets, r.secret.load(ctx, r.name, host, len(config.Secrets) == 0))
	previous := cmp.Or(r.state.Load(), offState)
	live := previous.live
	if !r.liveRead {
		live, r.liveRead = loadLive(ctx, r.name, host)
	}
	var ended map[string]string
	live.Overrides, ended = live.Overrides.Under(config.Given)

	next := &state{config: config, live: live, host: host, cluster: previous.cluster}
	if !config.Store.Equal(previous.config.Store) {
		next.cluster = newCluster(r, config.Store)
	}
	first := !r.Started()
	s := r.enactLocked(next, true)
	if first {
		go r.watch()
	}
	if s.cluster != nil {
		s.cluster.loadedLocked()
	}
	s.logLoad(ended)
	// Not on every load: another instance on the same storage may have made the latest change.
	if len(ended) > 0 || r.unsaved.Load() || !first && !live.isEmpty() && isMissing(ctx, r.name, host) {
		_ = r.saveLive(s) // it has logged why
	}
}

// with begins the state that follows a live change.
func (s *state) with(live liveRecord) *state {
	return &state{config: s.config, live: live, host: s.host, cluster: s.cluster}
}

// enactLocked completes a state from its config and live changes, which must go together, and puts it into force.
func (r *Room) enactLocked(next *state, reloaded bool) *state {
	previous, config, live, host := cmp.Or(r.state.Load(), offState), next.config, next.live, next.host
	next.formerCookieName = previous.formerCookieName
	next.Settings, _ = live.Overrides.Over(config.Given).Resolve()
	next.Gate, next.ClearedAt, next.Revision = gates[live.gate()], live.ClearedAt, live.Revision
	if next.Ended = previous.Ended; previous.Mode == settings.Active && next.Mode != settings.Active {
		next.Ended = previous.tables.epoch
	}
	next.CookieName = next.CookieNameOf(r.name)
	if previous.CookieName != next.CookieName {
		next.formerCookieName = previous.CookieName
	}
	next.emptyMonitorKey = placeholder.ReplaceAllString(next.MonitorKey, "")
	next.signer = ticket.NewSigner(r.name, next.Bind, r.secrets[0], r.secrets[1:]...)

	if next.Mode != settings.Off {
		if next.tables = previous.tables; previous.Mode == next.Mode && previous.cluster == next.cluster {
			next.tables.configure(&next.Settings)
		} else {
			next.tables = startTables(next, previous.tables, &r.keepers)
		}
		if next.VerifiedBots {
			if next.bots = previous.bots; reloaded || next.bots == nil {
				next.bots = crawlers.Start(config.Bots, previous.bots, host.Storage, host.Log)
			}
		}
	}
	r.replaceLocked(next)
	return next
}

// Close empties the room. Handlers of an old config that still hold it let everyone pass.
func (r *Room) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replaceLocked(offState)
	close(r.closed)
}

func (r *Room) replaceLocked(next *state) {
	// So that no scrape sees the new tables' totals without the old ones.
	r.counters.carrying.Lock()
	defer r.counters.carrying.Unlock()
	previous := r.state.Swap(next)
	if previous == nil {
		close(r.started)
		return
	}
	if previous.tables != nil && previous.tables != next.tables {
		close(previous.tables.stop)
		r.counters.carryOverLocked(previous.tables.Totals())
	}
	if previous.cluster != nil && previous.cluster != next.cluster {
		previous.cluster.leave()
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
	r.awaitStart()
	return cmp.Or(r.state.Load(), offState)
}
