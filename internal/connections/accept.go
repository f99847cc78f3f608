package connections

import (
	"runtime"
	"time"
)

// A crowd can connect faster than it is answered. Until a connection is accepted it waits in
// the kernel's queue, where it costs Caddy nothing and delays no request on another connection.

// handshakesPerTurn is how many connections are accepted before the work that is ready has its turn.
const handshakesPerTurn = 4

// pace delays the accept loop, but only while there is a line.
func (p *Pool) pace() {
	if p.mustYield(time.Now()) {
		runtime.Gosched() // which takes no time unless the cores are all busy
	}
	const step, longest = time.Millisecond, 100 * time.Millisecond
	for waited := time.Duration(0); waited < longest && p.mustSlowDown(time.Now()); waited += step {
		time.Sleep(step)
	}
}

func (p *Pool) hasLineLocked(now time.Time) bool { return now.Sub(p.lastWaiter) < time.Minute }

func (p *Pool) mustYield(now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accepted++
	return p.accepted%handshakesPerTurn == 0 && p.counts[fresh] >= handshakesPerTurn && p.hasLineLocked(now)
}

// mustSlowDown reports whether the limit is near, and many of the connections are about to go.
func (p *Pool) mustSlowDown(now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := p.currentLimit().Connections
	soonGone := p.counts[fresh] + p.counts[closing]
	return p.openLocked() >= limit*fullShare/10 && soonGone > limit/20 && p.hasLineLocked(now)
}
