package live

import (
	"errors"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
)

// Peers are the other nodes of a room, as they are reached through its store.
type Peers interface {
	// Publish stores a record, unless the store's is later than basedOn. It returns the one that stands.
	Publish(record store.Record, basedOn admission.Time) (store.Record, error)
	// Now is the time on the store's clock.
	Now() admission.Time
	// SyncSoon asks for a Reconcile without delay.
	SyncSoon()
}

// sharing is how far a node's record and its store's agree.
type sharing struct {
	// reloaded says that the store's record has yet to be checked against a newly loaded config.
	reloaded bool
	// unshared are the changes that were made while the store was down, on top of the revision sharedUpTo.
	unshared   []change
	sharedUpTo admission.Time
	// caughtUp says that they begin with the steps that this node took as it started.
	caughtUp bool
}

// shareResult is what became of a record that was offered to the store.
type shareResult int

const (
	unpublished shareResult = iota // there is no store, or it is down
	published
	outrun // another node was first, and its record is now in force here
)

// Reconcile is told the store's record. It adopts that if it is the later one, and otherwise publishes its own.
func (c *Control) Reconcile(from Peers, stored store.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.setup == nil || c.setup.Peers != from {
		return // a reload has changed the store meanwhile
	}
	switch {
	case c.sharing.unshared != nil:
		c.replayLocked(stored)
		return
	case stored.Revision < c.record.Revision:
		c.publishLocked(c.record)
	case stored.Revision > c.record.Revision, c.sharing.reloaded && stored.Revision != 0:
		c.adoptLocked(stored)
	}
	c.sharing.reloaded = false
}

func forStore(record Record) store.Record {
	return store.Record{Revision: record.Revision, JSON: string(format.Encode(record))}
}

func (c *Control) decodeLocked(stored store.Record) (Record, error) {
	record, err := format.Decode([]byte(stored.JSON))
	if err == nil {
		record.restoreFrom(&c.record)
	}
	return record, err
}

// shareLocked publishes the result of an operator's change. If the store is down, the change is kept for later.
func (c *Control) shareLocked(record Record, edit change) shareResult {
	if c.setup.Peers == nil {
		return unpublished
	}
	if c.sharing.unshared == nil {
		if result := c.publishLocked(record); result != unpublished {
			return result
		}
		c.sharing.sharedUpTo = c.record.Revision
	}
	c.sharing.unshared = append(c.sharing.unshared, edit)
	return unpublished
}

// publishLocked offers the store a record that is to follow the one in force.
func (c *Control) publishLocked(record Record) shareResult {
	offered := forStore(record)
	stands, err := c.setup.Peers.Publish(offered, c.record.Revision)
	switch {
	case err != nil:
		return unpublished
	case stands == offered:
		return published
	}
	c.adoptLocked(stands)
	return outrun
}

// replayLocked makes the changes of an outage again on top of the store's record, which this node may never have seen.
func (c *Control) replayLocked(stored store.Record) {
	merged := c.record
	theirs, err := c.decodeLocked(stored)
	if err == nil && stored.Revision > c.sharing.sharedUpTo {
		merged = theirs
		for _, edit := range c.sharing.unshared {
			if err := edit(c.setup.Config, &merged); err != nil && !errors.Is(err, errNoStepIsDue) {
				c.setup.Log.Error("dropping a change that was made while the store was down, "+
					"since it does not go with the other nodes' settings", zap.Error(err))
			}
		}
	}
	merged.Revision = max(stored.Revision, c.record.Revision)
	merged.revise(c.nowLocked())
	offered := forStore(merged)
	stands, err := c.setup.Peers.Publish(offered, stored.Revision)
	if err == nil && stands == offered {
		if c.sharing.caughtUp && merged.Sale.StepsDone > theirs.Sale.StepsDone {
			c.noteChangeLocked(stepsTaken, bySchedule, &theirs, &merged)
		}
		c.sharing.unshared, c.sharing.caughtUp = nil, false
		c.adoptLocked(stands)
	}
}

// adoptLocked puts the store's record into force.
func (c *Control) adoptLocked(stored store.Record) {
	config, log := c.setup.Config, c.setup.Log
	record, err := c.decodeLocked(stored)
	if err != nil {
		log.Error("cannot read the store's record of live settings, so this node keeps its own; "+
			"do all nodes run one version?", zap.Error(err))
		record = c.record
	}
	record.Revision = stored.Revision

	// Between loads, another node's override holds here even if the configs differ, unless it clashes with this one.
	var ended map[string]string
	if c.sharing.reloaded {
		ended = record.endStale(config)
	} else if _, clash := record.Overrides.AppliedTo(config).Resolve(); clash != nil {
		record.Overrides, _ = record.Overrides.Surviving(config)
	}
	if len(ended) > 0 {
		record.revise(c.nowLocked()) // so the next sync ends them on the others too
	}
	if record.Revision == c.record.Revision {
		return
	}

	d := differenceOf(config, &c.record, &record)
	c.replaceLocked(record)
	if d.String() != "" {
		log.Info("live settings and the gate taken from the store", append(d.fields(), zap.String("gate", string(d.to)))...)
	}
	c.logEndedLocked(ended)
	c.setup.Peers.SyncSoon()        // the mode may have changed
	go func() { _ = c.save(log) }() // for a start without the store; it logs a failure
}
