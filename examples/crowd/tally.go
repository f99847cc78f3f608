package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// tally is what the visitors saw, from outside.
type tally struct {
	admitted, turnedAway, overtaken, thrownOut atomic.Int64
	requests, serverErrors, otherErrors, lost  atomic.Int64

	mu sync.Mutex
	// latestIn is the latest arrival among those who have been admitted. A visitor who had a place before
	// then, and is still told to wait, has been overtaken. That holds however slow the network is.
	latestIn time.Time
}

func (t *tally) entered(arrived time.Time) {
	t.admitted.Add(1)
	t.mu.Lock()
	defer t.mu.Unlock()
	if arrived.After(t.latestIn) {
		t.latestIn = arrived
	}
}

func (t *tally) latestAdmitted() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latestIn
}

// serverGone forgets who has entered, since a restart forgets the turns that were given and not yet taken.
func (t *tally) serverGone() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latestIn = time.Time{}
}

func (t *tally) print() {
	fmt.Printf("%d of %d were admitted, and %d found the gate closed.\n",
		t.admitted.Load(), *visitors, t.turnedAway.Load())
	fmt.Printf("%d were overtaken, and %d lost their seat.\n", t.overtaken.Load(), t.thrownOut.Load())
	fmt.Printf("Of %d requests, %d got a 5xx, %d another error, and %d no answer.\n",
		t.requests.Load(), t.serverErrors.Load(), t.otherErrors.Load(), t.lost.Load())
}
