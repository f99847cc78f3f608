package room

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// Gate is an admission.Gate by its name in the API.
type Gate string

// The gates.
const (
	Normal   Gate = "normal"
	Released Gate = "released"
	Paused   Gate = "paused"
	Closed   Gate = "closed"
)

var gates = map[Gate]admission.Gate{
	Normal: admission.GateNormal, Released: admission.GateReleased, Paused: admission.GatePaused, Closed: admission.GateClosed,
}

// RefusedError is a change that was asked for wrongly. Nothing has changed.
type RefusedError struct{ error }

var errNotRunning = RefusedError{errors.New("the room is not running: a reload is starting or removing it")}

// LiveSettings are the live options in force, as the API gives them.
type LiveSettings struct {
	Settings   map[string]any `json:"settings"`
	Overridden []string       `json:"overridden"`
	// Config has the config's own value for each that is overridden.
	Config map[string]string `json:"config,omitempty"`
}

// Settings returns the live options in force.
func (r *Room) Settings() LiveSettings {
	s := r.current()
	live := LiveSettings{Settings: s.live.Overrides.Over(s.config.Given).LiveJSON(), Overridden: s.live.Overrides.Names(), Config: map[string]string{}}
	for name, override := range s.live.Overrides {
		live.Config[name] = override.Config
	}
	return live
}

// lateReadTimeout is how long a change waits for a record that could not be read at the start.
const lateReadTimeout = 500 * time.Millisecond

// liveChange may be made more than once, on top of other nodes' records.
type liveChange func(s *state, live *liveRecord) (details []zap.Field, err error)

// steer makes one live change. It takes effect before it is in Caddy's storage, since an
// emergency must not wait for that; the warning says if it could not be stored, or shared.
func (r *Room) steer(what, by string, change liveChange) (warning string, err error) {
	s, shared, err := r.enact(what, by, change)
	if err != nil {
		return "", err
	}
	if s.cluster != nil {
		s.cluster.syncSoon()
	}
	switch err := r.saveLive(s); {
	case s.cluster != nil && !shared:
		return "the store is down, so the change is in force on this node only; the others get it when the store is back", nil
	case err != nil && !shared:
		return fmt.Sprintf("the change is in force, but a restart would lose it: %v", err), nil
	}
	return "", nil
}

func (r *Room) enact(what, by string, change liveChange) (s *state, shared bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s = r.state.Load(); s == nil || s == offState {
		return nil, false, errNotRunning
	}
	live := s.live
	if !r.liveRead && s.cluster == nil { // or the change would overwrite it
		ctx, cancel := context.WithTimeout(context.Background(), lateReadTimeout)
		defer cancel()
		live, _ = loadLive(ctx, r.name, s.host)
		live.Overrides, _ = live.Overrides.Under(s.config.Given)
	}
	for {
		details, err := change(s, &live)
		if err != nil {
			return nil, false, err
		}
		live.revise(s.now())
		if s.cluster != nil {
			var later *state
			if shared, later = s.cluster.shareLocked(s, live, change); later != nil {
				s, live = later, later.live // another node was first, so the change is made again on top of its
				continue
			}
		}
		r.liveRead = true
		s = r.enactLocked(s.with(live), false)
		s.host.Log.Info(what, append(details, zap.String("by", by))...)
		return s, shared, nil
	}
}

// Change sets live options, all or none. A null returns one to the config's value.
func (r *Room) Change(by string, options map[string]json.RawMessage) (warning string, err error) {
	return r.steer("settings changed", by, func(s *state, live *liveRecord) ([]zap.Field, error) {
		next, err := live.Overrides.With(s.config.Given, options)
		if err != nil {
			return nil, RefusedError{err}
		}
		live.Overrides = next
		return s.describeChange(next), nil
	})
}

// Reset returns every option to the config's value.
func (r *Room) Reset(by string) (warning string, err error) {
	return r.steer("settings returned to the config", by, func(s *state, live *liveRecord) ([]zap.Field, error) {
		live.Overrides = nil
		return s.describeChange(nil), nil
	})
}

func (s *state) describeChange(next settings.Overrides) []zap.Field {
	before, after := s.live.Overrides.Over(s.config.Given), next.Over(s.config.Given)
	changes := map[string]any{}
	for _, option := range settings.Options {
		if option.Live && before.Text(option) != after.Text(option) {
			changes[option.Name] = map[string]string{"from": before.Text(option), "to": after.Text(option)}
		}
	}
	return []zap.Field{zap.Any("changes", changes)}
}

// SetGate moves the gate. The name is read in any letter case.
func (r *Room) SetGate(by, name string) (warning string, err error) {
	return r.steer("gate changed", by, func(_ *state, live *liveRecord) ([]zap.Field, error) {
		gate, from := Gate(strings.ToLower(name)), live.gate()
		if _, known := gates[gate]; !known {
			return nil, RefusedError{fmt.Errorf("gate %.100q: want normal, released, paused or closed", name)}
		}
		live.Gate = gate
		return []zap.Field{zap.String("from", string(from)), zap.String("to", string(gate))}, nil
	})
}

// Clear empties the tables and voids every ticket so far.
func (r *Room) Clear(by string) (warning string, err error) {
	var at admission.Time
	return r.steer("room cleared", by, func(s *state, live *liveRecord) (_ []zap.Field, err error) {
		if at == 0 {
			if at = s.now(); s.tables != nil {
				at, err = s.tables.Clear(now())
			}
		}
		live.ClearedAt = max(live.ClearedAt, at)
		return nil, err
	})
}

// Remove drops the rows of these identities from the given tables, and returns those that had none.
func (r *Room) Remove(by string, ids []admission.ID, revoke bool, from ...TableName) (missing []admission.ID, err error) {
	s := r.current()
	if s.tables == nil {
		return ids, nil
	}
	missing = ids
	for _, table := range from {
		remove := s.tables.RemoveSeats
		if table == Queue {
			remove = s.tables.RemoveWaiters
		}
		found, err := remove(now(), missing, revoke)
		if err != nil {
			return nil, err
		}
		asked := missing
		missing = nil
		for i, id := range asked {
			if !found[i] {
				missing = append(missing, id)
			}
		}
	}
	if removed := len(ids) - len(missing); removed > 0 {
		s.host.Log.Info("rows removed", zap.Int("rows", removed), zap.Bool("revoked", revoke), zap.String("by", by))
	}
	return missing, nil
}
