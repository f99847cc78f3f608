package room

import (
	"sync"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// keepInterval is how often open requests prolong their seats: well
// under the 30 s of the shortest seat.
const keepInterval = 10 * time.Second

// Keeper holds a seat for as long as a request is open, as a WebSocket, a stream
// or a download can be for hours.
type Keeper struct {
	room *Room
	id   admission.ID

	// Guarded by the mutex of the room's keepers.
	index int
	long  bool // it was open at a keepInterval
}

// keepers is the open requests of a room. Nearly all end within milliseconds,
// so adding and removing one must cost less than a timer would.
type keepers struct {
	mu   sync.Mutex
	open []*Keeper
}

// Start begins to keep the seat. Stop must follow.
func (k *Keeper) Start(room *Room, id admission.ID) {
	k.room, k.id = room, id
	all := &room.keepers
	all.mu.Lock()
	defer all.mu.Unlock()
	k.index = len(all.open)
	all.open = append(all.open, k)
}

// Stop lets the idle timeout run: from now, if the request was a long one.
func (k *Keeper) Stop() {
	all := &k.room.keepers
	all.mu.Lock()
	end := len(all.open) - 1
	last := all.open[end]
	all.open[k.index], last.index = last, k.index
	all.open[end] = nil
	all.open = all.open[:end]
	long := k.long
	all.mu.Unlock()

	if tables := k.room.current().tables; long && tables != nil {
		tables.Touch(now(), k.id)
	}
}

func (all *keepers) touch(tables tables) {
	all.mu.Lock()
	ids := make([]admission.ID, len(all.open))
	for i, k := range all.open {
		ids[i] = k.id
		k.long = true
	}
	all.mu.Unlock()

	for _, id := range ids {
		tables.Touch(now(), id)
	}
}
