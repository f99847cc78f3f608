package store

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// Rehearsal is monitor mode in the store. No request waits for it: each is only a touch.
type Rehearsal struct{ remote }

// Rehearsal returns the node's way into the room's rehearsal.
func (n *Node) Rehearsal(rules admission.Rules) *Rehearsal {
	r := &Rehearsal{remote{node: n, upkeep: rehearsalScript, keys: keysOf(n.room, "monitor:", tableKeys), pack: writer.sighting}}
	r.Configure(rules)
	return r
}

func (w writer) sighting(req *admission.Request, age time.Duration) writer {
	return append(append(w, req.Claim.ID[:]...), req.Formerly[:]...).duration(age).flag(req.Purpose == admission.Browse)
}

// Visit is as admission.Rehearsal's.
func (r *Rehearsal) Visit(at admission.Time, req admission.Request) admission.Verdict {
	if req.Purpose == admission.Browse {
		r.touches.add(at, &req, true)
	}
	return admission.Verdict{Outcome: admission.Admitted, Claim: admission.Claim{ID: req.Claim.ID}}
}

// Touch is a visitor's request that is still open. Like a poll, it makes no new visitor.
func (r *Rehearsal) Touch(at admission.Time, id admission.ID) {
	r.touches.add(at, &admission.Request{Claim: admission.Claim{ID: id}, Purpose: admission.Poll}, false)
}

// Status is as admission.Rehearsal's.
func (r *Rehearsal) Status(at admission.Time) (admission.Status, error) {
	return r.status(at, func(f *figures, n tallies) admission.Status {
		paced := f.waiting - f.present
		return admission.Status{
			Population: f.waiting, WouldAdmit: min(paced, r.view.Load().rules.Capacity), AdmittedLastMinute: n.arrivals, Saturated: n.saturated,
		}
	}), nil
}

// Seats lists the visitors, in order of arrival.
func (r *Rehearsal) Seats(at admission.Time, span admission.Span) (admission.Page[admission.Seat], error) {
	idle := r.view.Load().rules.IdleTimeout
	return pageOf(&r.remote, at, lineKey, span, func(_ admission.Time, _ int, row *row) admission.Seat {
		return admission.Seat{ID: row.ID, LastSeen: row.at, Expires: row.at.Add(idle), Source: row.source}
	})
}

// Places is empty: nobody waits.
func (*Rehearsal) Places(admission.Time, admission.Span) (admission.Page[admission.Place], error) {
	return admission.Page[admission.Place]{}, nil
}

// RemoveSeats forgets visitors until their next request.
func (r *Rehearsal) RemoveSeats(at admission.Time, ids []admission.ID, _ bool) ([]bool, error) {
	return r.remove(at, lineKey, ids, false)
}

// RemoveWaiters finds nobody.
func (*Rehearsal) RemoveWaiters(_ admission.Time, ids []admission.ID, _ bool) ([]bool, error) {
	return make([]bool, len(ids)), nil
}
