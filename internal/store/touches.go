package store

import (
	"slices"
	"sync"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	touchInterval = time.Second
	// touchBatch bounds the work of one script call.
	touchBatch = 128
	// maxTouches bounds what an outage piles up. A seat whose touch is dropped is made again by its ticket.
	maxTouches = 250_000
)

// touch is a visitor's latest request that the store has not heard of.
type touch struct {
	admission.Request
	at admission.Time
}

// touches holds one touch per identity, in the order that they were first made.
type touches struct {
	mu      sync.Mutex
	pending []touch
	index   map[admission.ID]int
	sentAt  admission.Time
}

// add keeps the request that is pending, unless the new one says more.
func (t *touches) add(at admission.Time, req *admission.Request, saysMore bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i, ok := t.index[req.Claim.ID]; ok {
		if t.pending[i].at = max(t.pending[i].at, at); saysMore && t.pending[i].Purpose != admission.Leave {
			t.pending[i].Request = *req
		}
	} else if len(t.pending) < maxTouches {
		if t.index == nil {
			t.index = map[admission.ID]int{}
		}
		t.index[req.Claim.ID] = len(t.pending)
		t.pending = append(t.pending, touch{*req, at})
	}
}

func (t *touches) due(at admission.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return at.Sub(t.sentAt) >= touchInterval
}

func (t *touches) take(at admission.Time) []touch {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := t.pending
	t.pending, t.index, t.sentAt = nil, nil, at
	return taken
}

// flush sends the touches. Those that fail are sent again later.
func (r *remote) flush(at admission.Time) {
	if r.node.Failure() != nil {
		return
	}
	for batch := range slices.Chunk(r.touches.take(at), touchBatch) {
		var packed writer
		for i := range batch {
			packed = r.pack(packed, &batch[i].Request, max(0, at.Sub(batch[i].at)))
		}
		if _, _, err := r.operate(at, "touch", string(packed)); err != nil {
			for i := range batch {
				r.touches.add(batch[i].at, &batch[i].Request, false)
			}
		}
	}
}
