package live

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/records"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// RefusedError is a change that was asked for wrongly. Nothing has changed.
type RefusedError struct{ error }

// Refuse returns a RefusedError.
func Refuse(format string, args ...any) error { return RefusedError{fmt.Errorf(format, args...)} }

// ErrNotRunning refuses a change before the first Load, and after Stop.
var ErrNotRunning = Refuse("the room is not running: a reload is starting or removing it")

// Setup is what a Control is given at each load of the config.
type Setup struct {
	Config  settings.Given
	Storage records.Storage
	Log     *zap.Logger
	// Peers is nil for a room without a store.
	Peers Peers
	// Enforce puts a record into force. Calls never overlap, and must not call the Control.
	Enforce func(Record)
}

// Control is the only writer of a room's Record. It is safe for concurrent use.
type Control struct {
	file *records.File[Record]

	mu     sync.Mutex
	setup  *Setup // nil unless the room runs
	record Record
	// known is false until storage has told what the record was, or a new one has been made.
	known   bool
	sharing sharing

	retrying atomic.Bool
}

// NewControl touches no storage.
func NewControl(room string) *Control {
	return &Control{file: records.NewFile(records.RoomKey(room, "live.json"), format)}
}

// Load takes a new config, ends the overrides that do not go with it, and enforces the result.
func (c *Control) Load(ctx context.Context, setup Setup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.setup == nil
	if first || c.setup.Peers != setup.Peers {
		c.sharing = sharing{}
	}
	c.setup, c.sharing.reloaded = &setup, true

	record := c.record
	if !c.known {
		record = c.readFirstLocked(ctx)
	}
	var ended map[string]string
	record.Overrides, ended = record.Overrides.Surviving(setup.Config)
	c.enforceLocked(record)
	c.logEndedLocked(ended)
	if len(record.Overrides) > 0 {
		setup.Log.Warn("live settings override the config", zap.Any("overrides", record.Overrides))
	}
	if record.CurrentGate() != Normal {
		setup.Log.Warn("the gate is not normal", zap.String("gate", string(record.Gate)))
	}

	// Not on every load: another instance on the same storage may have made the latest change.
	if len(ended) > 0 || c.file.Unsaved() || !first && c.isLostLocked(ctx) {
		c.file.Set(setup.Storage, record)
		_ = c.save(setup.Log) // it has logged why
	}
}

// Stop refuses all further changes.
func (c *Control) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setup = nil
}

// change edits a record, and returns what to log. It may be run again, on top of another node's record.
type change func(config settings.Given, record *Record) (details []zap.Field, err error)

// make carries out one change. It takes effect before it is in Caddy's storage, since an
// emergency must not wait for that. The warning says if it could not be stored, or shared.
func (c *Control) make(what, by string, edit change) (warning string, err error) {
	setup, shared, err := c.apply(what, by, edit)
	if err != nil {
		return "", err
	}
	if setup.Peers != nil {
		setup.Peers.SyncSoon()
	}
	err = c.save(setup.Log)
	switch {
	case shared:
	case setup.Peers != nil:
		warning = "the store is down, so the change is in force on this node only; the others get it when the store is back"
	case err != nil:
		warning = fmt.Sprintf("the change is in force, but a restart would lose it until it can be stored: %v", err)
	}
	return warning, nil
}

func (c *Control) apply(what, by string, edit change) (setup *Setup, shared bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.setup == nil {
		return nil, false, ErrNotRunning
	}
	record := c.record
	if !c.known && c.setup.Peers == nil { // or the change would overwrite what is stored
		record, _ = c.readLateLocked()
	}
	for {
		details, err := edit(c.setup.Config, &record)
		if err != nil {
			return nil, false, err
		}
		record.revise(c.nowLocked())
		result := c.shareLocked(record, edit)
		if result == outrun {
			record = c.record // the change is made again, on top of the other node's
			continue
		}
		c.replaceLocked(record)
		c.setup.Log.Info(what, append(details, zap.String("by", by))...)
		return c.setup, result == published, nil
	}
}

func (c *Control) enforceLocked(record Record) {
	for name, override := range record.skipped {
		if c.record.skipped[name] != override {
			c.setup.Log.Warn("skipping a live setting that this version does not know; it stays in the record",
				zap.String("option", fmt.Sprintf("%.100s", name)), zap.NamedError("why", override.Check(name)))
		}
	}
	c.record = record
	c.setup.Enforce(record)
}

// replaceLocked enforces a new record. A save must follow.
func (c *Control) replaceLocked(record Record) {
	c.known = true
	c.enforceLocked(record)
	c.file.Set(c.setup.Storage, record)
}

// nowLocked is on the store's clock if there is one, so that all nodes' revisions compare.
func (c *Control) nowLocked() admission.Time {
	if c.setup.Peers != nil {
		return c.setup.Peers.Now()
	}
	return clock.Now()
}

func (c *Control) logEndedLocked(ended map[string]string) {
	for name, why := range ended {
		c.setup.Log.Warn("a live setting has ended, because "+why, zap.String("option", name))
	}
}
