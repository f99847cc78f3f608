// Package table keeps rows in order, and answers in O(log n) what a waiting
// room asks of its seats and its queue: whose row is this, how many stand
// before it, who is first in a given state, and whose time is up.
//
// A row costs its value plus about 120 bytes. A table reuses the memory of
// deleted rows, and gives it back when the last row goes.
package table

// State splits the rows of a table in two, such as away and present. It is 0 or 1.
type State uint8

// Counts holds a number of rows for each State.
type Counts [2]int

// Total returns the number of rows in either state.
func (c Counts) Total() int { return c[0] + c[1] }

// Row is one visitor's entry.
type Row[V any] struct {
	Key
	// At is the time that Due and Earliest go by.
	At    Time
	Value V
	State State
}

// Table holds at most one row per ID. The zero value is an empty table.
// It is not safe for concurrent use.
type Table[V any] struct {
	nodes arena[V]
	byID  map[ID]ref
	root  ref
}

// Len returns the number of rows.
func (t *Table[V]) Len() int { return len(t.byID) }

// Count returns the number of rows in a state.
func (t *Table[V]) Count(state State) int { return int(t.summaryOf(t.root).count[state]) }

// Get returns the row of an identity.
func (t *Table[V]) Get(id ID) (Row[V], bool) {
	at, ok := t.byID[id]
	if !ok {
		return Row[V]{}, false
	}
	return t.nodes.at(at).row, true
}

// Put adds a row, or replaces the one with the same ID.
func (t *Table[V]) Put(row Row[V]) {
	if at, ok := t.byID[row.ID]; ok {
		n := t.nodes.at(at)
		if n.row.Since == row.Since {
			n.row = row
			t.summarizeUpFrom(at)
			return
		}
		t.Delete(row.ID)
	}
	if t.byID == nil {
		t.byID = make(map[ID]ref)
	}
	at := t.nodes.add(row)
	t.byID[row.ID] = at
	t.root = t.insert(t.root, at)
}

// Delete removes the row of an identity and returns it.
func (t *Table[V]) Delete(id ID) (Row[V], bool) {
	at, ok := t.byID[id]
	if !ok {
		return Row[V]{}, false
	}
	row := t.nodes.at(at).row
	t.root = t.remove(t.root, &row.Key)
	t.nodes.release(at)
	delete(t.byID, id)
	if t.root == none && t.nodes.grown() {
		*t = Table[V]{}
	}
	return row, true
}

// Before counts the rows that sort before key, which need not be in the table.
func (t *Table[V]) Before(key Key) Counts {
	var before Counts
	for at := t.root; at != none; {
		n := t.nodes.at(at)
		if key.compare(&n.row.Key) <= 0 {
			at = n.left
			continue
		}
		left := t.summaryOf(n.left)
		before[0] += int(left.count[0])
		before[1] += int(left.count[1])
		before[n.row.State]++
		at = n.right
	}
	return before
}

// Through counts the rows that sort before key or at it.
func (t *Table[V]) Through(key Key) int {
	count := t.Before(key).Total()
	if row, ok := t.Get(key.ID); ok && row.Key == key {
		count++
	}
	return count
}

// First returns the first row that is in a state.
func (t *Table[V]) First(state State) (Row[V], bool) { return t.Due(state, Never-1) }

// Earliest returns the least At among the rows in a state, or Never. It takes O(1).
func (t *Table[V]) Earliest(state State) Time { return t.summaryOf(t.root).earliest[state] }

// Due returns the first row in a state whose At is no later than cutoff.
// It takes O(1) if there is none.
func (t *Table[V]) Due(state State, cutoff Time) (Row[V], bool) {
	if t.Earliest(state) > cutoff {
		return Row[V]{}, false
	}
	for at := t.root; ; {
		n := t.nodes.at(at)
		switch {
		case t.summaryOf(n.left).earliest[state] <= cutoff:
			at = n.left
		case n.row.State == state && n.row.At <= cutoff:
			return n.row, true
		default:
			at = n.right
		}
	}
}

// Slice returns up to limit rows in order, after skipping offset of them.
// It takes O(log n + limit).
func (t *Table[V]) Slice(offset, limit int) []Row[V] {
	size := max(0, min(limit, t.Len()-offset))
	return t.fill(make([]Row[V], 0, size), t.root, offset)
}

// fill appends the rows of a subtree, less the first skip, until rows is at its capacity.
func (t *Table[V]) fill(rows []Row[V], at ref, skip int) []Row[V] {
	if at == none || len(rows) == cap(rows) {
		return rows
	}
	n := t.nodes.at(at)
	onLeft := t.summaryOf(n.left).size()
	if skip < onLeft {
		rows = t.fill(rows, n.left, skip)
	}
	if skip <= onLeft && len(rows) < cap(rows) {
		rows = append(rows, n.row)
	}
	return t.fill(rows, n.right, max(0, skip-onLeft-1))
}
