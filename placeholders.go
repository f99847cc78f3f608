package waitingroom

import (
	"cmp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

const visitsVar = "waiting_room.visits"

// visit is what one room did with a request. A request can meet several rooms,
// or one room twice, in nested routes or in handle_errors.
type visit struct {
	room      *room.Room
	outcome   admission.Outcome
	uncounted room.Exemption
	id        admission.ID
	keeper    room.Keeper
	next      *visit
}

// hasPassed reports whether the room has admitted this very request before.
func (req request) hasPassed(r *room.Room) bool {
	for v, _ := req.vars[visitsVar].(*visit); v != nil; v = v.next {
		if v.room == r && v.outcome == admission.Admitted && v.id != (admission.ID{}) {
			return true
		}
	}
	return false
}

func (req request) record(r *room.Room, decision *room.Decision) *visit {
	added := &visit{room: r, outcome: decision.Outcome, uncounted: decision.Uncounted, id: decision.Claim.ID}
	last, _ := req.vars[visitsVar].(*visit)
	if last == nil {
		req.vars[visitsVar] = added
		req.replacer.Map(added.placeholder)
		return added
	}
	for last.next != nil {
		last = last.next
	}
	last.next = added
	return added
}

// placeholder describes the last room that counted the request, or else the first it met.
func (v *visit) placeholder(key string) (any, bool) {
	for later := v.next; later != nil; later = later.next {
		if later.uncounted == "" || later.uncounted == room.Monitored {
			v = later
		}
	}
	switch key {
	case "http.waiting_room.name":
		return v.room.Name(), true
	case "http.waiting_room.status":
		return cmp.Or(string(v.uncounted), string(v.outcome)), true
	case "http.waiting_room.id":
		if v.id == (admission.ID{}) {
			return "", true
		}
		return v.id.String(), true
	}
	return nil, false
}
