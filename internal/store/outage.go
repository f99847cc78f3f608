package store

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	// Patience is how long after a failure those without a seat are told to wait, before on_store_error applies.
	Patience = 5 * time.Second
	// maxFailureGap is the longest time between two failed visits of one outage. A lone waiter checks in within it.
	maxFailureGap = 2 * time.Minute
)

// failedVisits is a run of failed visits with no good one between. A store may fail only visits.
// Each Tick then brings the node up again, so no single Failure would last as long as Patience.
type failedVisits struct {
	Failure
	last admission.Time
}

func (s *failedVisits) continuesAt(at admission.Time) bool {
	return s != nil && at.Sub(s.last) < maxFailureGap
}

// Outage is the failure that visitors and operators go by, or nil.
func (n *Node) Outage(at admission.Time) *Failure {
	s := n.failedVisits.Load()
	if s.continuesAt(at) && s.last.Sub(s.Since) >= Patience {
		return &s.Failure
	}
	return n.Failure()
}

func (n *Node) noteVisit(at admission.Time, failed bool) {
	earlier := n.failedVisits.Load()
	if !failed {
		if earlier != nil {
			n.failedVisits.Store(nil)
		}
		return
	}
	failure := n.Failure()
	if failure != nil {
		next := &failedVisits{*failure, at}
		if earlier.continuesAt(at) {
			next.Since = earlier.Since
		}
		n.failedVisits.Store(next)
	}
}
