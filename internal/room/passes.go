package room

import (
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// PassParameter is the query parameter that holds a pass.
const PassParameter = "wr_pass"

const (
	maxPasses   = 100_000
	maxPassLife = 366 * 24 * time.Hour
)

// MakePasses signs new passes. The room keeps no list of them, only of those that have been spent.
func (r *Room) MakePasses(by string, count int, life time.Duration) (passes []string, expires time.Time, err error) {
	s := r.current()
	switch {
	case s == offState:
		return nil, expires, errNotRunning
	case count < 1 || count > maxPasses:
		return nil, expires, RefusedError{fmt.Errorf("count %d: want 1 to %d", count, maxPasses)}
	case life < time.Second || life > maxPassLife:
		return nil, expires, RefusedError{fmt.Errorf("ttl %q: want 1s to 366d", life)}
	}
	expires = shown(s.now().Add(life))
	for range count {
		passes = append(passes, s.signer.SignPass(admission.Pass{ID: table.NewID(), Expires: admission.Time(expires.UnixNano())}))
	}
	s.host.Log.Info("passes made", zap.Int("count", count), zap.Time("expires_at", expires), zap.String("by", by))
	return passes, expires, nil
}
