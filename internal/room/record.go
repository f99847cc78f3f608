package room

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

const (
	liveFile    = "live.json"
	liveVersion = 1
)

// liveRecord is what operators have changed while the room ran, as it is kept in storage.
type liveRecord struct {
	Version   int                `json:"version"`
	Gate      Gate               `json:"gate,omitempty"`
	ClearedAt admission.Time     `json:"cleared_at,omitempty"`
	Overrides settings.Overrides `json:"overrides,omitempty"`
	// Revision is when the record was last changed. Nodes that share a store take the latest.
	Revision admission.Time `json:"revision,omitempty"`
}

func (l *liveRecord) gate() Gate { return cmp.Or(l.Gate, Normal) }

func (l *liveRecord) isEmpty() bool {
	return l.gate() == Normal && l.ClearedAt == 0 && len(l.Overrides) == 0
}

func (l liveRecord) encode() []byte {
	l.Version = liveVersion
	raw, _ := json.Marshal(l) // strings and whole numbers cannot fail
	return raw
}

// revise makes the record later than it was, whatever the clock says.
func (l *liveRecord) revise(at admission.Time) {
	l.Revision = max(at-at%admission.Time(admission.Resolution), l.Revision.Add(admission.Resolution))
}

func parseLive(raw []byte) (live liveRecord, err error) {
	if err := json.Unmarshal(raw, &live); err != nil {
		return live, err
	}
	if live.Version != liveVersion {
		return live, fmt.Errorf("it is of version %d, not %d", live.Version, liveVersion)
	}
	if _, known := gates[live.gate()]; !known {
		return live, fmt.Errorf("%.40q is no gate", live.Gate)
	}
	return live, live.Overrides.Check()
}

// loadLive reports whether storage answered. Whatever happens, the room can run on the result.
func loadLive(ctx context.Context, room string, host Host) (live liveRecord, read bool) {
	key := storageKey(room, liveFile)
	raw, err := within(ctx, func() ([]byte, error) { return host.Storage.Load(ctx, key) })
	if errors.Is(err, fs.ErrNotExist) {
		return liveRecord{}, true
	}
	if err != nil {
		host.Log.Error("cannot read the live settings and the gate, so the room runs on its config; repair the storage, and run caddy reload --force", zap.String("key", key), zap.Error(err))
		return liveRecord{}, false
	}
	live, damage := parseLive(raw)
	if damage == nil {
		// If the clock has gone back since, a time in the future would void every new ticket too.
		live.ClearedAt = min(live.ClearedAt, now())
		return live, true
	}
	aside := key + ".damaged-" + time.Now().UTC().Format("20060102T150405")
	_, err = within(ctx, func() (any, error) {
		if err := host.Storage.Store(ctx, aside, raw); err != nil {
			return nil, err
		}
		return nil, host.Storage.Delete(ctx, key)
	})
	host.Log.Error("the record of live settings and the gate is damaged; it is set aside, and the room runs on its config",
		zap.String("set_aside_as", aside), zap.NamedError("damage", damage), zap.Error(err))
	return liveRecord{}, true
}

func isMissing(ctx context.Context, room string, host Host) bool {
	_, err := within(ctx, func() ([]byte, error) { return host.Storage.Load(ctx, storageKey(room, liveFile)) })
	return errors.Is(err, fs.ErrNotExist)
}

// saveLive stores the record that is in force when its turn to write comes, which is s's or a later one.
func (r *Room) saveLive(s *state) error {
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	_, err := within(ctx, func() (any, error) {
		r.saving.Lock()
		defer r.saving.Unlock()
		latest := r.state.Load()
		if latest == offState {
			latest = s
		}
		writing, cancel := context.WithTimeout(context.Background(), storageTimeout)
		defer cancel()
		err := latest.host.Storage.Store(writing, storageKey(r.name, liveFile), latest.live.encode())
		r.unsaved.Store(err != nil)
		return nil, err
	})
	if err != nil {
		s.host.Log.Error("cannot store the live settings and the gate; they are in force, but a restart would lose them", zap.Error(err))
	}
	return err
}

func (s *state) logEnded(ended map[string]string) {
	for name, why := range ended {
		s.host.Log.Warn("a live setting has ended, because "+why, zap.String("option", name))
	}
}

func (s *state) logLoad(ended map[string]string) {
	log := s.host.Log
	s.logEnded(ended)
	if len(s.live.Overrides) > 0 {
		log.Warn("live settings override the config", zap.Any("overrides", s.live.Overrides))
	}
	if s.live.gate() != Normal {
		log.Warn("the gate is not normal", zap.String("gate", string(s.live.Gate)))
	}
	if s.Mode == settings.Off && s.config.Given["mode"] == nil {
		log.Warn("the room does nothing, because its mode is off until set; add `mode active`")
	} else {
		log.Info("room configured", zap.String("mode", string(s.Mode)), zap.Int("capacity", s.Capacity))
	}
}
