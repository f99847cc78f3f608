package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	// Timeout is the longest that anything waits for the store.
	Timeout = 450 * time.Millisecond
	// Only the background waits for a new connection, with its handshakes.
	dialTimeout = 2 * time.Second
	// maxInFlight is below valkey-go's own buffer, in which a call waits past its deadline.
	maxInFlight = 512
)

// ErrDown is the error, or part of it, of whatever needed the store and did not reach it.
var ErrDown = errors.New("the store cannot be reached")

// Node is one Caddy's link to one room. It is down until its first Sync, and again after any
// failed call. A good Sync brings it up; if a call on the tables failed, a good Tick must follow.
// While it is down no request calls the store, so a hanging store costs one timeout in all.
type Node struct {
	// CallersClock is for tests. It makes the store go by the times that methods
	// are given, and turns off the repeating of answers.
	CallersClock bool

	address    *Address
	room, host string
	id         string
	inFlight   chan struct{}

	// link is nil from a failure to the next good Sync.
	link         atomic.Pointer[valkey.Client]
	failure      atomic.Pointer[Failure]
	failedVisits atomic.Pointer[failedVisits]
	// offset is the store's clock less the callers'.
	offset      atomic.Int64
	failsClosed atomic.Bool

	mu      sync.Mutex
	client  valkey.Client // nil after a failed Sync
	closed  bool
	answers answers // made when first needed, since its cache runs goroutines
}

// Failure is why a node is down.
type Failure struct {
	// Since is on the callers' clock.
	Since admission.Time
	Err   error
	// onTables says that a call on the tables failed. A good Sync then proves nothing,
	// since a store may be too slow, or forbidden, to run the other scripts.
	onTables bool
}

// NewNode dials nothing. The host is what the tables show as the source.
func NewNode(address *Address, room, host string, now admission.Time) *Node {
	n := &Node{
		address: address, room: room, host: fmt.Sprintf("%.64s", host), id: rand.Text(),
		inFlight: make(chan struct{}, maxInFlight),
	}
	n.failure.Store(&Failure{Since: now, Err: errors.New("not connected yet")})
	return n
}

// SetFailsClosed applies on_store_error: whether visitors without a seat are refused, or let
// through, once the store has been down for Patience.
func (n *Node) SetFailsClosed(closed bool) { n.failsClosed.Store(closed) }

// Failure returns nil if the node is up.
func (n *Node) Failure() *Failure { return n.failure.Load() }

// Now returns a time of the callers' clock on the store's.
func (n *Node) Now(at admission.Time) admission.Time { return at + admission.Time(n.offset.Load()) }

// connect returns the client, with or without the node being up. Only Sync calls it.
func (n *Node) connect() (valkey.Client, error) {
	n.mu.Lock()
	client := n.client
	n.mu.Unlock()
	if client != nil {
		return client, nil
	}
	option := n.address.option
	option.Dialer.Timeout, option.ConnWriteTimeout = dialTimeout, dialTimeout
	option.Sentinel.Dialer = option.Dialer
	// One connection, always pipelined: the server has one thread, and a call that is given up leaves it open.
	option.PipelineMultiplex, option.AlwaysPipelining = -1, true
	option.DisableRetry, option.DisableCache = true, true
	option.ReadBufferEachConn, option.WriteBufferEachConn = 64<<10, 64<<10
	client, err := valkey.NewClient(option)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		go client.Close()
		return nil, valkey.ErrClosing
	}
	n.client = client
	return client, nil
}

// disconnect makes the next Sync start afresh, and so find the primary anew.
func (n *Node) disconnect() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.client != nil {
		go n.client.Close() // it waits for a server that hangs
		n.client = nil
	}
}

// fail takes the node down, and returns the error for the caller.
func (n *Node) fail(at admission.Time, err error, onTables bool) error {
	err = n.address.scrub(err)
	n.mu.Lock()
	defer n.mu.Unlock()
	earlier := n.failure.Load()
	if earlier != nil {
		at, onTables = earlier.Since, onTables || earlier.onTables
	}
	n.failure.Store(&Failure{at, err, onTables})
	n.link.Store(nil)
	return fmt.Errorf("%w: %w", ErrDown, err)
}

// relink follows a good Sync. If the tables failed, it is for the next Tick to bring the node up.
func (n *Node) relink(hasTables bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	client := n.client
	if client == nil {
		return
	}
	n.link.CompareAndSwap(nil, &client) // a call that is under way may yet bring the node up
	failure := n.failure.Load()
	if failure != nil && (!failure.onTables || !hasTables) {
		n.failure.Store(nil)
	}
}

// markUp follows a good call on a link, unless that link has failed since.
func (n *Node) markUp(link *valkey.Client) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.link.Load() == link {
		n.failure.Store(nil)
	}
}

// run calls a script, if the node is linked.
func (n *Node) run(
	at admission.Time, deadline time.Time, script *valkey.Lua, keys []string, args ...string,
) (valkey.ValkeyMessage, error) {
	link := n.link.Load()
	if link == nil {
		return valkey.ValkeyMessage{}, ErrDown
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	select {
	case n.inFlight <- struct{}{}:
		defer func() { <-n.inFlight }()
	case <-ctx.Done():
		return valkey.ValkeyMessage{}, n.fail(at, ctx.Err(), true)
	}
	reply, err := script.Exec(ctx, *link, keys, args).ToMessage()
	if err != nil {
		return reply, n.fail(at, err, true)
	}
	if n.Failure() != nil {
		n.markUp(link)
	}
	return reply, nil
}

// runForList is run for a script that returns a list of strings.
func (n *Node) runForList(at admission.Time, script *valkey.Lua, keys []string, args ...string) ([]string, error) {
	reply, err := n.run(at, time.Now().Add(Timeout), script, keys, args...)
	if err != nil {
		return nil, err
	}
	return reply.AsStrSlice()
}

// Close ends the link, and tells the other nodes so if it can. It does not wait for that.
func (n *Node) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	client := n.client
	n.client, n.closed = nil, true
	n.answers.close()
	n.link.Store(nil)
	if client != nil {
		go func() {
			defer client.Close()
			ctx, cancel := context.WithTimeout(context.Background(), Timeout)
			defer cancel()
			client.Do(ctx, client.B().Hdel().Key(keysOf(n.room, "nodes")[0]).Field(n.id).Build())
		}()
	}
}
