package connections

import "time"

// In tenths of the limit. What is left over is for connections to the backend, the admin API and files.
const (
	// waitersShare is the default budget.
	waitersShare = 3
	// At crowdedShare, waiters' connections make way for others.
	crowdedShare = 6
	// At warningShare the operator is told, and at fullShare a rush of new connections is slowed.
	warningShare = 7
	fullShare    = 8
)

// Keep reports whether a waiter's connection may stay open after its answer.
// A position of zero is an unknown one, and a configured budget of zero is the default.
func (c *Connection) Keep(now time.Time, position, configured int) bool {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastWaiter = now
	if c.use == closing { // HTTP/2 can have several requests under way
		return false
	}
	c.becomeLocked(closing)
	budget, held := p.budgetLocked(configured), p.counts[waiter]
	// The last tenth is for the front of the line. Whenever that is in use, those further back lose their connections.
	forAnyone := budget - budget/10
	if held < forAnyone || held < budget && position <= forAnyone {
		c.becomeLocked(waiter)
		return true
	}
	p.closed++
	return false
}

func (p *Pool) budgetLocked(configured int) int {
	limit := p.currentLimit().Connections
	if configured == 0 {
		configured = limit * waitersShare / 10
	}
	return max(0, min(configured, limit*crowdedShare/10-p.counts[other]))
}

func (p *Pool) openLocked() int {
	return p.counts[fresh] + p.counts[other] + p.counts[waiter] + p.counts[closing]
}
