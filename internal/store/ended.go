package store

import (
	"sync"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// voids are the stays that were cut short. A node must know them, or it would let their tickets pass unchecked.
type voids struct {
	mu sync.RWMutex
	// In a row, Since is the stay's first contact, Value its end, and At when its tickets have lapsed.
	stays table.Table[admission.Time]

	reading sync.Mutex
	read    admission.Time // the store's log, up to here
}

func (v *voids) add(id admission.ID, joined, ends, lapses admission.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	earlier, _ := v.stays.Get(id)
	v.stays.Put(table.Row[admission.Time]{Key: table.Key{Since: joined, ID: id}, At: max(lapses, earlier.At), Value: ends})
}

// find reports whether a ticket's stay is in its last seconds, or over.
func (v *voids) find(now admission.Time, claim *admission.Claim) (leaving, ended bool) {
	if claim.SeatUntil == 0 {
		return false, false
	}
	v.mu.RLock()
	stay, ok := v.stays.Get(claim.ID)
	v.mu.RUnlock()
	if !ok || claim.Joined > stay.Since {
		return false, false
	}
	ended = now >= stay.Value
	return !ended, ended
}

func (v *voids) forgetOne(now admission.Time) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	stay, due := v.stays.Due(0, now)
	if due {
		v.stays.Delete(stay.ID)
	}
	return due
}

// learnVoids reads what the store has logged since the last time.
func (t *Tables) learnVoids(at admission.Time) {
	t.voids.reading.Lock()
	defer t.voids.reading.Unlock()
	v := t.view.Load()
	if v.lastVoid < t.voids.read {
		t.voids.read = 0 // the log was lost
	}
	for t.voids.read < v.lastVoid {
		_, entries, err := t.operate(at, "voids", string(writer{}.time(t.voids.read)))
		if err != nil {
			break
		}
		t.voids.read = v.lastVoid
		for _, entry := range entries {
			in := reader(entry)
			t.voids.read = in.time()
			t.voids.add(in.id(), in.time(), in.time(), in.time())
		}
	}
	for t.voids.forgetOne(at.Add(v.offset)) {
	}
}
