package observe

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe/history"
)

// timingGap spaces out the responses that are timed, so that nearly all on a busy site pay nothing for it.
const timingGap = 5 * time.Millisecond

// timer measures a sample of the backend's responses.
type timer struct {
	next atomic.Int64 // the time from which another response is timed

	mu       sync.Mutex
	measured history.Responses // since the last TakeResponses
}

// Timing measures one response of the backend.
type Timing struct {
	timer *timer
	began admission.Time
}

// StartTiming returns nil for all but a few requests.
func (o *Observer) StartTiming(now admission.Time) *Timing {
	due := o.timer.next.Load()
	if int64(now) < due || !o.timer.next.CompareAndSwap(due, int64(now.Add(timingGap))) {
		return nil
	}
	return &Timing{&o.timer, now}
}

// Done says that the backend has begun to answer, or has failed.
func (t *Timing) Done(failed bool) {
	response := history.Response(clock.Now().Sub(t.began), failed)
	t.timer.mu.Lock()
	defer t.timer.mu.Unlock()
	t.timer.measured = t.timer.measured.Plus(response)
}

// TakeResponses returns what this node has timed since the last call.
func (o *Observer) TakeResponses() history.Responses {
	o.timer.mu.Lock()
	defer o.timer.mu.Unlock()
	taken := o.timer.measured
	o.timer.measured = history.Responses{}
	return taken
}

// AddResponses puts responses into the history: this node's, or in a cluster all nodes'.
func (o *Observer) AddResponses(responses history.Responses) { o.history.AddResponses(responses) }
