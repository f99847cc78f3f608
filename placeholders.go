package waitingroom

import (
	"github.com/caddyserver/caddy/v2"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

// Values of {http.waiting_room.status}, beside the outcomes.
const (
	statusBypassed = "bypassed"
	statusOff      = "off"
)

const visitsVar = "waiting_room.visits"

// visit is what one room did with a request. A request can meet several rooms,
// or one room twice, in nested routes or in handle_errors.
type visit struct {
	room   *room.Room
	status string
	id     admission.ID
	keeper room.Keeper
	next   *visit
}

func statusOf(decision *room.Decision) string {
	if decision.Off {
		return statusOff
	}
	return string(decision.Outcome)
}

// hasPassed reports whether the room has admitted this very request before.
func (req request) hasPassed(r *room.Room) bool {
	for v, _ := req.vars[visitsVar].(*visit); v != nil; v = v.next {
		if v.room == r && v.status == string(admission.Admitted) {
			return true
		}
	}
	return false
}

func (req request) record(r *room.Room, status string, id admission.ID) *visit {
	added := &visit{room: r, status: status, id: id}
	last, _ := req.vars[visitsVar].(*visit)
	if last == nil {
		req.vars[visitsVar] = added
		req.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer).Map(added.placeholder)
		return added
	}
	for last.next != nil {
		last = last.next
	}
	last.next = added
	return added
}

func (v *visit) counted() bool { return v.status != statusBypassed && v.status != statusOff }

// placeholder describes the last room that counted the request, or else the first it met.
func (v *visit) placeholder(key string) (any, bool) {
	for later := v.next; later != nil; later = later.next {
		if later.counted() {
			v = later
		}
	}
	switch key {
	case "http.waiting_room.name":
		return v.room.Name(), true
	case "http.waiting_room.status":
		return v.status, true
	case "http.waiting_room.id":
		if v.id == (admission.ID{}) {
			return "", true
		}
		return v.id.String(), true
	}
	return nil, false
}
