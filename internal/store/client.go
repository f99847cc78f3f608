package store

import (
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// remote is what Tables and Rehearsal have in common: one set of keys, and upkeep.lua.
type remote struct {
	node   *Node
	upkeep *valkey.Lua
	keys   []string
	// pack appends a touch that was made so long ago.
	pack    func(w writer, req *admission.Request, age time.Duration) writer
	touches touches

	view     atomic.Pointer[view]
	changing sync.Mutex // of view

	abandoned, missedTurns atomic.Uint64
	lastStatus             atomic.Pointer[admission.Status]
}

// view is what a node knows of the tables without asking. It is replaced whole.
type view struct {
	rules       admission.Rules
	packedRules string
	epoch       admission.Epoch
	crowded     bool
	lastVoid    admission.Time
	// offset is the tables' clock less the callers'. It is the store's, unless that has been set back.
	offset time.Duration
}

func (r *remote) change(how func(*view)) {
	r.changing.Lock()
	defer r.changing.Unlock()
	next := view{offset: r.node.Now(0).Sub(0)}
	if previous := r.view.Load(); previous != nil {
		next = *previous
	}
	how(&next)
	r.view.Store(&next)
}

// Configure changes the rules. Every seat and place stays.
func (r *remote) Configure(rules admission.Rules) {
	r.change(func(v *view) {
		rules.ClearedAt = max(rules.ClearedAt, v.rules.ClearedAt)
		v.rules, v.packedRules = rules, string(writer{}.rules(&rules))
	})
}

// caller is the second argument of every script on the tables.
func (r *remote) caller(v *view, at admission.Time) string {
	if !r.node.CallersClock {
		at = 0
	}
	return string(make(writer, 0, 17).time(at).epoch(v.epoch).flag(v.crowded))
}

func (r *remote) count(f *figures) {
	if f.expired != (admission.Totals{}) {
		r.abandoned.Add(f.expired.Abandoned)
		r.missedTurns.Add(f.expired.MissedTurns)
	}
}

// operate calls one of upkeep.lua's operations.
func (r *remote) operate(at admission.Time, operation ...string) (figures, []string, error) {
	v := r.view.Load()
	reply, err := r.node.list(at, r.upkeep, r.keys, append([]string{v.packedRules, r.caller(v, at), r.node.host}, operation...)...)
	if err != nil {
		return figures{}, nil, err
	}
	f := new(reader(reply[0])).figures()
	r.count(&f)
	r.change(func(v *view) {
		v.epoch, v.crowded = f.epoch, f.waiting > 0 || f.isCrowded(&v.rules)
		v.rules.ClearedAt, v.lastVoid = max(v.rules.ClearedAt, f.clearedAt), f.lastVoid
		if operation[0] == "tick" && !r.node.CallersClock {
			v.offset = f.now.Sub(at)
		}
	})
	return f, reply[1:], nil
}

// Tick sends the touches if they are due, and then is as admission.Memory's.
func (r *remote) Tick(at admission.Time) (more bool) {
	if r.touches.due(at) {
		r.flush(at)
	}
	_, reply, _ := r.operate(at, "tick") // the node has noted a failure
	return len(reply) > 0
}

// Clear is as admission.Memory's.
func (r *remote) Clear(at admission.Time) (admission.Time, error) {
	r.flush(at)
	f, _, err := r.operate(at, "clear")
	return f.clearedAt, err
}

// tallies are the figures that only a status needs.
type tallies struct {
	called, entries, ticketsOut, arrivals int
	saturated                             bool
}

// status gives the last figures that it had while the store is down, since that is when operators look.
func (r *remote) status(at admission.Time, describe func(*figures, tallies) admission.Status) (status admission.Status) {
	if r.flush(at); r.node.Failure() == nil {
		if f, reply, err := r.operate(at, "status"); err == nil {
			in := reader(reply[0])
			r.lastStatus.Store(new(describe(&f, tallies{in.count(), in.count(), in.count(), in.count(), in.count() == 1})))
		}
	}
	if last := r.lastStatus.Load(); last != nil {
		status = *last
	}
	return status
}

// Totals are what this node's calls have expired, so that the nodes' metrics add up.
func (r *remote) Totals() admission.Totals {
	return admission.Totals{Abandoned: r.abandoned.Load(), MissedTurns: r.missedTurns.Load()}
}

// remove reports for each identity whether it had a row in the table of that key.
func (r *remote) remove(at admission.Time, key string, ids []admission.ID, revoke bool) (found []bool, err error) {
	r.flush(at)
	// Each seat that comes free gives a batch of turns.
	for batch := range slices.Chunk(ids, 32) {
		var packed writer
		for _, id := range batch {
			packed = append(packed, id[:]...)
		}
		_, reply, err := r.operate(at, "remove", key, string(packed), strconv.FormatBool(revoke))
		if err != nil {
			return nil, err
		}
		for _, mark := range reply[0] {
			found = append(found, mark == '1')
		}
	}
	return found, nil
}

// row is a record of rows.lua. A place has no lastSeen but its at.
type row struct {
	table.Key
	state                byte
	at, joined, lastSeen admission.Time
	source               string
}

// The states of rows.lua.
const called, present = 2, 3

func readRow(in reader) (r row) {
	r.ID, r.state, r.Since, r.at, r.joined = in.id(), in.byte(), in.time(), in.time(), in.time()
	if r.state > called {
		r.lastSeen = r.at
		in.byte()
	} else {
		r.lastSeen = in.time()
		in.take(make([]byte, 42)) // the rest of SEAT_FORMAT
	}
	r.source = string(in)
	return r
}

func pageOf[R any](r *remote, at admission.Time, key string, span admission.Span, describe func(now admission.Time, index int, row *row) R) (admission.Page[R], error) {
	after := span.After
	if after == nil {
		r.flush(at)
		after = new(table.Key)
	}
	packed := writer{}.count(min(span.Offset, 1<<31)).count(min(span.Limit, admission.MaxPage)).flag(span.After != nil).time(after.Since)
	f, reply, err := r.operate(at, "list", key, string(append(packed, after.ID[:]...)))
	if err != nil {
		return admission.Page[R]{}, err
	}
	page := admission.Page[R]{Total: f.waiting, Rows: make([]R, len(reply)-1)}
	if key == seatsKey {
		page.Total = f.Taken
	}
	start := new(reader(reply[0])).count()
	for i, raw := range reply[1:] {
		row := readRow(reader(raw))
		page.Rows[i] = describe(f.now, start+i, &row)
		if i == len(page.Rows)-1 && start+i+1 < page.Total {
			page.Next = &row.Key
		}
	}
	return page, nil
}
