package table

import "math/rand/v2"

// ref numbers a node in an arena, from 1.
type ref uint32

const none ref = 0

const blockSize = 1024

// arena stores nodes in fixed blocks, so that growing never copies a table
// while the room's lock is held.
type arena[V any] struct {
	blocks []*[blockSize]node[V]
	last   ref // the highest ref ever handed out
	free   ref // released nodes, chained through left
}

func (a *arena[V]) at(r ref) *node[V] { return &a.blocks[r/blockSize][r%blockSize] }

func (a *arena[V]) add(row Row[V]) ref {
	r := a.free
	if r != none {
		a.free = a.at(r).left
	} else {
		a.last++
		r = a.last
		if int(r/blockSize) == len(a.blocks) {
			a.blocks = append(a.blocks, new([blockSize]node[V]))
		}
	}
	*a.at(r) = node[V]{row: row, priority: rand.Uint32()}
	return r
}

func (a *arena[V]) release(r ref) {
	*a.at(r) = node[V]{left: a.free}
	a.free = r
}

// grown reports whether the arena is large enough to be worth dropping when empty.
func (a *arena[V]) grown() bool { return len(a.blocks) > 1 }
