package room

import (
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/live"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// PassParameter is the query parameter that holds a pass.
const PassParameter = "wr_pass"

const (
	maxPasses   = 100_000
	maxPassLife = 366 * 24 * time.Hour
)

// Clear empties the tables and voids every ticket so far.
func (r *Room) Clear(by string) (warning string, err error) {
	return r.Live.Clear(by, r.runner.Clear)
}

// Remove drops the rows of these identities from the given tables, and returns those that had none.
func (r *Room) Remove(by string, ids []admission.ID, revoke bool, from ...tables.Name) ([]admission.ID, error) {
	s, missing := r.current(), ids
	if s.tables == nil {
		return missing, nil
	}
	for _, table := range from {
		var err error
		if missing, err = s.tables.Remove(table, missing, revoke); err != nil {
			return nil, err
		}
	}
	if len(missing) < len(ids) {
		s.host.Log.Info("rows removed",
			zap.Int("rows", len(ids)-len(missing)), zap.Bool("revoked", revoke), zap.String("by", by))
	}
	return missing, nil
}

// MakePasses signs new passes. The room keeps no list of them, only of those that have been spent.
func (r *Room) MakePasses(by string, count int, life time.Duration) (passes []string, expires time.Time, err error) {
	s := r.current()
	switch {
	case s == offState:
		return nil, expires, live.ErrNotRunning
	case count < 1 || count > maxPasses:
		return nil, expires, live.Refuse("count %d: want 1 to %d", count, maxPasses)
	case life < time.Second || life > maxPassLife:
		return nil, expires, live.Refuse("ttl %q: want 1s to 366d", life)
	}
	expires = clock.Shown(s.now().Add(life))
	for range count {
		pass := admission.Pass{ID: table.NewID(), Expires: admission.Time(expires.UnixNano())}
		passes = append(passes, s.signer.SignPass(pass))
	}
	s.host.Log.Info("passes made", zap.Int("count", count), zap.Time("expires_at", expires), zap.String("by", by))
	return passes, expires, nil
}
