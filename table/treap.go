package table

// The rows form a treap: a search tree by key and a heap by random priority,
// which keeps it balanced whatever the order of arrival. Each node sums up its
// subtree, and the queries in table.go steer by those summaries.

type node[V any] struct {
	row         Row[V]
	below       summary // of this node and all under it
	left, right ref
	parent      ref // meaningless at the root
	priority    uint32
}

// summary is indexed by State.
type summary struct {
	earliest [2]Time
	count    [2]uint32
}

var emptySummary = summary{earliest: [2]Time{Never, Never}}

func (s *summary) size() int { return int(s.count[0] + s.count[1]) }

func (t *Table[V]) summaryOf(at ref) *summary {
	if at == none {
		return &emptySummary
	}
	return &t.nodes.at(at).below
}

// summarize works out a node's summary from its children's, and reports whether it changed.
func (t *Table[V]) summarize(n *node[V]) bool {
	left, right := t.summaryOf(n.left), t.summaryOf(n.right)
	var sum summary
	for state := range sum.count {
		sum.count[state] = left.count[state] + right.count[state]
		sum.earliest[state] = min(left.earliest[state], right.earliest[state])
	}
	sum.count[n.row.State]++
	sum.earliest[n.row.State] = min(sum.earliest[n.row.State], n.row.At)
	changed := sum != n.below
	n.below = sum
	return changed
}

// summarizeUpFrom updates the summaries after a row was changed in place.
func (t *Table[V]) summarizeUpFrom(at ref) {
	for n := t.nodes.at(at); t.summarize(n) && at != t.root; n = t.nodes.at(at) {
		at = n.parent
	}
}

// linkChildren completes a change of a node's children.
func (t *Table[V]) linkChildren(at ref) {
	n := t.nodes.at(at)
	for _, child := range [...]ref{n.left, n.right} {
		if child != none {
			t.nodes.at(child).parent = at
		}
	}
	t.summarize(n)
}

// insert adds a node to a subtree and returns the subtree's new root.
func (t *Table[V]) insert(at, added ref) ref {
	a := t.nodes.at(added)
	if at == none || a.priority > t.nodes.at(at).priority {
		a.left, a.right = t.split(at, &a.row.Key)
		t.linkChildren(added)
		return added
	}
	n := t.nodes.at(at)
	if a.row.compare(&n.row.Key) < 0 {
		n.left = t.insert(n.left, added)
	} else {
		n.right = t.insert(n.right, added)
	}
	t.linkChildren(at)
	return at
}

// remove takes a key out of a subtree that holds it, and returns the subtree's new root.
func (t *Table[V]) remove(at ref, key *Key) ref {
	n := t.nodes.at(at)
	order := key.compare(&n.row.Key)
	switch {
	case order < 0:
		n.left = t.remove(n.left, key)
	case order > 0:
		n.right = t.remove(n.right, key)
	default:
		return t.join(n.left, n.right)
	}
	t.linkChildren(at)
	return at
}

func (t *Table[V]) split(at ref, key *Key) (before, after ref) {
	if at == none {
		return none, none
	}
	n := t.nodes.at(at)
	if n.row.compare(key) < 0 {
		before = at
		n.right, after = t.split(n.right, key)
	} else {
		after = at
		before, n.left = t.split(n.left, key)
	}
	t.linkChildren(at)
	return before, after
}

func (t *Table[V]) join(before, after ref) ref {
	if before == none {
		return after
	}
	if after == none {
		return before
	}
	b, a := t.nodes.at(before), t.nodes.at(after)
	if b.priority > a.priority {
		b.right = t.join(b.right, after)
		t.linkChildren(before)
		return before
	}
	a.left = t.join(before, a.left)
	t.linkChildren(after)
	return after
}
