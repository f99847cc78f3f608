package store

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	// Patience is how long after a failure those without a seat are told to wait, before on_store_error applies.
	Patience = 5 * time.Second
	// streakGap is the longest time between two failed visits of one outage. A lone waiter checks in within it.
	streakGap = 2 * time.Minute
)

// streak is failed visits with no good one between. A store may fail those alone, and then
// each Tick brings the node up again, so that no one Failure would outlast Patience.
type streak struct {
	Failure
	last admission.Time
}

func (s *streak) reaches(at admission.Time) bool { return s != nil && at.Sub(s.last) < streakGap }

// Outage is the failure that visitors and operators go by, or nil.
func (n *Node) Outage(at admission.Time) *Failure {
	if s := n.streak.Load(); s.reaches(at) && s.last.Sub(s.Since) >= Patience {
		return &s.Failure
	}
	return n.Failure()
}

func (n *Node) noteVisit(at admission.Time, failed bool) {
	earlier := n.streak.Load()
	if !failed {
		if earlier != nil {
			n.streak.Store(nil)
		}
		return
	}
	if failure := n.Failure(); failure != nil {
		next := &streak{*failure, at}
		if earlier.reaches(at) {
			next.Since = earlier.Since
		}
		n.streak.Store(next)
	}
}
