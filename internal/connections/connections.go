// Package connections keeps waiters' connections from using up the process's descriptors and memory.
//
// A waiter's row takes under 160 bytes, but an idle TLS connection takes hundreds of times that. So only a budget of
// them stay open, for those nearest their turn, who ask most often. The others are closed after each answer.
package connections

import (
	"context"
	"net"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
)

// Process counts for all rooms and configs together, since they share the limits.
var Process = &Pool{limits: processLimits}

// use is what a connection is open for.
type use int

const (
	fresh   use = iota // it has yet to bring a request
	other              // an insider's, a proxy's, or one for another site
	waiter             // kept within the budget
	closing            // a waiter's, which ends after its answer
	gone
)

// Pool counts the connections of the servers that report to it. It is safe for concurrent use.
type Pool struct {
	limits func() Limit
	limit  atomic.Pointer[Limit]
	// byConn has a *Connection for each net.Conn that is open.
	byConn sync.Map

	mu               sync.Mutex
	counts           [gone + 1]int
	accepted, closed uint64
	// lastWaiter is when a waiter was last answered.
	lastWaiter time.Time
}

// Connection is one that a Pool counts.
type Connection struct {
	pool    *Pool
	isFresh atomic.Bool
	use     use // guarded by the pool's mutex
}

type contextKey struct{}

// Of returns a request's connection, or nil if it is not counted, as with HTTP/3.
func Of(r *http.Request) *Connection {
	c, _ := r.Context().Value(contextKey{}).(*Connection)
	return c
}

// Accepted is an http.Server's ConnContext. It runs in the server's loop, and so can slow that down.
func (p *Pool) Accepted(ctx context.Context, conn net.Conn) context.Context {
	if !canBeKey(conn) {
		return ctx
	}
	p.pace()
	c := &Connection{pool: p}
	c.isFresh.Store(true)
	p.byConn.Store(conn, c)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[fresh]++
	return context.WithValue(ctx, contextKey{}, c)
}

// canBeKey is false for the rare listener wrapper whose connections would make a map panic.
func canBeKey(conn net.Conn) bool { return reflect.ValueOf(conn).Comparable() }

// Changed is an http.Server's ConnState.
func (p *Pool) Changed(conn net.Conn, state http.ConnState) {
	if state == http.StateNew || state == http.StateIdle || !canBeKey(conn) {
		return
	}
	found, _ := p.byConn.Load(conn)
	c, counted := found.(*Connection)
	switch {
	case !counted:
	case state != http.StateActive: // nothing more is heard of one that is hijacked
		p.byConn.Delete(conn)
		c.become(gone)
	case c.isFresh.Load():
		c.isFresh.Store(false)
		c.become(other)
	}
}

// Admitted takes the connection of a visitor who has entered out of the budget.
func (c *Connection) Admitted() {
	if c != nil {
		c.become(other)
	}
}

func (c *Connection) become(next use) {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	c.becomeLocked(next)
}

func (c *Connection) becomeLocked(next use) {
	if c.use != gone {
		c.pool.counts[c.use]--
		c.pool.counts[next]++
		c.use = next
	}
}
