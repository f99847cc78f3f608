package room

import (
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/history"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
)

const (
	syncInterval = time.Second
	// retryInterval is short, since one slow call leaves a node down until the next sync.
	retryInterval = 100 * time.Millisecond
)

// cluster keeps a room in step with the other nodes on its store, in any mode.
type cluster struct {
	room *Room
	node *store.Node

	wake, left chan struct{}
	// tried is closed when the first sync is over, or has taken too long.
	tried    chan struct{}
	hasTried atomic.Bool

	// reloaded is guarded by the room's mutex. It says that the store's record has yet to be held against the config.
	reloaded bool
	running  bool
	// unshared, guarded likewise, are the changes that the store has not had. The first was made on top of the revision sharedUpTo.
	unshared   []liveChange
	sharedUpTo admission.Time

	mu        sync.Mutex
	responses history.Responses // not reported yet
	nodes     int
	warnings  []string
}

func newCluster(r *Room, address *store.Address) *cluster {
	if address == nil {
		return nil
	}
	return &cluster{
		room: r, node: store.NewNode(address, r.name, hostName(), now()),
		wake: make(chan struct{}, 1), left: make(chan struct{}), tried: make(chan struct{}),
	}
}

// loadedLocked is told of each load of the config, and the first one connects.
func (c *cluster) loadedLocked() {
	if c.reloaded = true; c.running {
		c.syncSoon()
		return
	}
	c.running = true
	time.AfterFunc(store.Timeout, c.markTried)
	go c.run()
}

func (c *cluster) markTried() {
	if !c.hasTried.Swap(true) {
		close(c.tried)
	}
}

func (c *cluster) syncSoon() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *cluster) leave() {
	close(c.left)
	c.node.Close()
}

func (c *cluster) run() {
	ticker := time.NewTicker(retryInterval)
	defer ticker.Stop()
	var last store.News
	for {
		began := time.Now()
		if news, ok := c.sync(&last); ok {
			last = news
		}
		c.markTried()
		for due := false; !due; {
			select {
			case <-c.left:
				return
			case <-c.wake:
				due = true
			case <-ticker.C:
				failure := c.node.Failure()
				// A store that stays down is tried less often.
				due = time.Since(began) >= syncInterval-retryInterval || failure != nil && now().Sub(failure.Since) < store.Patience
			}
		}
	}
}

func (c *cluster) sync(last *store.News) (news store.News, ok bool) {
	r := c.room
	s := r.current()
	if s.cluster != c {
		return news, false
	}
	c.mu.Lock()
	responses := c.responses
	c.responses = history.Responses{}
	c.mu.Unlock()

	own, alerting := profileOf(s), r.alerting.Load()
	news, err := c.node.Sync(now(), store.Report{
		Mode: string(s.Mode), Revision: s.Revision, Profile: own.encode(), Alerting: alerting, Responses: responses,
	})
	if err != nil {
		return news, false
	}
	c.reconcile(news.Record)
	r.alerting.CompareAndSwap(alerting, news.Alerting)
	if added := news.Responses.Minus(last.Responses); news.Born == last.Born && added.Count > 0 {
		r.history.AddResponses(added)
	}
	c.note(s.host.Log, 1+len(news.Profiles), warningsOf(&news, own))
	return news, true
}

// reconcile takes the store's record of live changes if it is later, and gives the store its own if that is.
func (c *cluster) reconcile(stored store.Record) {
	r := c.room
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.state.Load()
	if s.cluster != c {
		return
	}
	if c.unshared != nil {
		c.mergeLocked(s, stored)
		return
	}
	if stored.Revision < s.live.Revision {
		c.publishLocked(s, s.live)
	} else if stored.Revision > s.live.Revision || c.reloaded && stored.Revision != 0 {
		c.adoptLocked(s, stored)
	}
	c.reloaded = false
}

func offerOf(live liveRecord) store.Record {
	return store.Record{Revision: live.Revision, JSON: string(live.encode())}
}

// mergeLocked makes the changes of an outage again on top of the store's record, which this node may never have seen.
func (c *cluster) mergeLocked(s *state, stored store.Record) {
	merged := s.live
	if theirs, err := parseLive([]byte(stored.JSON)); err == nil && stored.Revision > c.sharedUpTo {
		merged = theirs
		for _, change := range c.unshared {
			if _, err := change(s, &merged); err != nil {
				s.host.Log.Error("dropping a change that was made while the store was down, since it does not go with the other nodes' settings", zap.Error(err))
			}
		}
		merged.Revision = max(stored.Revision, s.live.Revision)
		merged.revise(s.now())
	}
	offered := offerOf(merged)
	if stands, err := c.node.Publish(now(), offered, stored.Revision); err == nil && stands == offered {
		c.unshared = nil
		c.adoptLocked(s, stands)
	}
}

// shareLocked is publishLocked for an operator's change, which is kept for later if the store is down.
func (c *cluster) shareLocked(s *state, live liveRecord, change liveChange) (shared bool, later *state) {
	if c.unshared == nil {
		if shared, later = c.publishLocked(s, live); shared || later != nil {
			return shared, later
		}
		c.sharedUpTo = s.live.Revision
	}
	c.unshared = append(c.unshared, change)
	return false, nil
}

// publishLocked offers the record that is to follow s's. If another node's stands instead, that is in force in the later state.
func (c *cluster) publishLocked(s *state, live liveRecord) (published bool, later *state) {
	offered := offerOf(live)
	stands, err := c.node.Publish(now(), offered, s.live.Revision)
	if err != nil || stands == offered {
		return err == nil, nil
	}
	return false, c.adoptLocked(s, stands)
}

func (c *cluster) adoptLocked(s *state, stored store.Record) *state {
	r := c.room
	live, err := parseLive([]byte(stored.JSON))
	if err != nil {
		s.host.Log.Error("cannot read the store's record of live settings, so this node keeps its own; do all nodes run one version?", zap.Error(err))
		live = s.live
	}
	live.Revision = stored.Revision
	kept, ended := live.Overrides.Under(s.config.Given)
	// Between loads, another node's override holds here even if its config differs, unless it cannot.
	if _, clash := live.Overrides.Over(s.config.Given).Resolve(); c.reloaded || clash != nil {
		live.Overrides = kept
	}
	if c.reloaded && len(ended) > 0 {
		live.revise(s.now()) // so the next sync ends them on the others too
	} else {
		ended = nil
	}
	if live.Revision == s.live.Revision {
		return s
	}
	next := r.enactLocked(s.with(live), false)
	next.host.Log.Info("live settings and the gate taken from the store", append(s.describeChange(live.Overrides), zap.String("gate", string(live.gate())))...)
	next.logEnded(ended)
	r.liveRead = true
	c.syncSoon()                         // the mode may have changed
	go func() { _ = r.saveLive(next) }() // for a start without the store; it logs a failure
	return next
}

func (c *cluster) addResponse(response history.Responses) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.responses = c.responses.Plus(response)
}
