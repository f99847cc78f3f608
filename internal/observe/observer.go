// Package observe watches a room for its operator. It counts what the room decides and how the
// backend answers, keeps the history, serves the metrics and raises the alerts. It decides nothing.
package observe

import (
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe/history"
)

// HostName names this node in tables, alerts and warnings. It is empty if the system has none.
var HostName = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return name
})

// Observer belongs to one room, and outlives reloads as the room does. It is safe for concurrent use.
type Observer struct {
	room     string
	counters counters
	history  history.History

	timing sync.Mutex
	timed  history.Responses // since the last TakeResponses

	backlog            atomic.Bool
	rejectedLastMinute atomic.Uint64
	checkInsPerSecond  atomic.Uint64
}

// New returns an Observer that has seen nothing.
func New(room string) *Observer {
	o := &Observer{room: room}
	o.counters.init(room)
	return o
}

// History returns the points from a time on.
func (o *Observer) History(since time.Time) []history.Point { return o.history.Points(since) }

// RestoreHistory takes the points of the processes before this one.
func (o *Observer) RestoreHistory(points []history.Point) { o.history.Restore(points) }

// Backlog reports whether the backlog alert is on.
func (o *Observer) Backlog() bool { return o.backlog.Load() }

// AdoptBacklog takes the alert's state from the other nodes, unless this node's has changed since it was reported.
func (o *Observer) AdoptBacklog(reported, shared bool) { o.backlog.CompareAndSwap(reported, shared) }
