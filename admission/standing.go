package admission

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// Standing is the part of the line that a place is in. A place only ever moves up.
//
// The queue is ordered by one time, so the two parts in front use times that no
// arrival has. A place is put where it belongs as soon as it is made, and the
// opening has nothing to sort.
type Standing uint8

// The values are stored in tickets.
const (
	ByArrival Standing = iota
	Drawn              // came before the opening, and stands by its Lot
	Front              // has spent a pass, and stands by arrival among such
)

const (
	lots     = 1 << 44 // which, as microseconds, end in 1970
	passLead = 200 * 365 * 24 * time.Hour
)

// Lot turns a keyed hash of a ticket's identity and first contact into its number in the draw.
// Visitors cannot work it out, so there is nothing to gain by trying for another before the opening.
func Lot(hash uint64) Time { return Time(1+hash%lots) * Time(Resolution) }

func standingAt(since Time) Standing {
	switch {
	case since < 0:
		return Front
	case since <= Lot(lots-1):
		return Drawn
	}
	return ByArrival
}

// Pass puts one visitor at the front of the line.
type Pass struct {
	ID      ID
	Expires Time
}

// PassState is what became of a pass, in the word that its holder is given.
type PassState string

// The states. An accepted pass is spent once its holder's claim says Front.
const (
	PassAccepted PassState = "accepted"
	PassSpent    PassState = "spent"
	PassExpired  PassState = "expired"
	PassInvalid  PassState = "invalid" // it did not verify
)

// judge takes a pass that is of no use out of the request.
func (r *Request) judge(now Time, spent bool) PassState {
	state := PassExpired
	switch {
	case !r.hasPass():
		return ""
	case spent:
		state = PassSpent
	case now < r.Pass.Expires:
		return PassAccepted
	}
	r.Pass = Pass{}
	return state
}

func (r *Request) hasPass() bool { return r.Pass.Expires != 0 }

// Tell notes in a verdict what became of the request's pass, or of an earlier one.
func (v *Verdict) Tell(judged PassState) {
	switch {
	case v.Outcome == Admitted && !v.Blind, v.Outcome == Closed:
	case v.Claim.Standing == Front:
		v.Pass = PassAccepted
	default:
		v.Pass = judged
	}
}

// standLocked moves a place up to where it belongs, and spends the request's pass if that helps.
func (m *Memory) standLocked(place *placeRow, req *Request) Standing {
	joined, standing := place.Value.joined, standingAt(place.Since)
	ownTicket := req.Claim.Joined == joined
	// First tickets cost nothing, so a hoard of them must not buy lots after the opening.
	if ownTicket && (req.Claim.HadRow || m.now.Sub(req.Claim.Issued) <= m.rules.Round()) {
		standing = max(standing, req.Claim.Standing)
	}
	if m.rules.IsEarly(m.now) {
		standing = max(standing, Drawn)
	}
	if standing != Front && req.hasPass() && m.rules.Gate != GateClosed {
		standing = Front
		m.spent.Put(table.Row[struct{}]{Key: table.Key{ID: req.Pass.ID}, At: req.Pass.Expires})
		m.passOf[place.ID] = req.Pass.ID
	}
	if standing == Front {
		place.Since = joined.Add(-passLead)
	} else if standing == Drawn && ownTicket && req.Lot != 0 && place.Since == joined {
		place.Since = req.Lot
	}
	return standing
}

// abandonLocked drops a silent waiter. A pass that led to no seat is good again, as for a member who tried the link days ahead.
func (m *Memory) abandonLocked(id ID) {
	m.queue.Delete(id)
	m.totals.Abandoned++
	if pass, held := m.passOf[id]; held {
		m.spent.Delete(pass)
		delete(m.passOf, id)
	}
}
