package admission

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// A waiter can reclaim a place that was abandoned, or whose ticket is tied to an address that the waiter
// has left. The place then moves to an identity that only the new ticket has, and the tables note which
// identity holds it, so that all other tickets for it are void. That note is one row of the voided table
// for each place, however often it moves.
//
// The identities that a place moves through are a family: they share their first eight bytes.

// familyMark follows those bytes in every identity but the first release's, which were all random.
var familyMark = [4]byte{0xfa, 0x31, 0x17, 0x01}

// NewIdentity returns the first identity of a new family.
func NewIdentity() ID {
	id := table.NewID()
	copy(id[8:], familyMark[:])
	clear(id[12:])
	return id
}

// NewRelative returns a new identity of the same family.
func NewRelative(id ID) ID {
	copy(id[8:], familyMark[:])
	rand.Read(id[12:])
	id[12] |= 0x80 // never the first
	return id
}

// FirstOfFamily returns the identity that a place began with, which its number in the draw goes by.
func FirstOfFamily(id ID) ID {
	if [4]byte(id[8:]) == familyMark {
		clear(id[12:])
	}
	return id
}

// AreRelatives reports whether two identities are of one family.
func AreRelatives(a, b ID) bool { return [8]byte(a[:]) == [8]byte(b[:]) }

// reclaims reports whether the request brings the key to a place.
func (r *Request) reclaims() bool { return r.Formerly != ID{} }

// placeLife is the longest that a ticket or a key can bring a place back, with the grace of tickets from lost tables.
func (r *Rules) placeLife() time.Duration { return max(r.AbandonAfter*3/2, r.ReclaimWithin) }

// holderKey names the note of who holds a place. The note's Since is the rest of that identity.
func holderKey(claim *Claim) ID {
	key := claim.ID
	binary.BigEndian.PutUint64(key[8:], uint64(claim.Joined))
	return key
}

// holderLocked returns the identity that has the claim's place, if that has ever moved.
func (m *Memory) holderLocked(claim *Claim) (holder ID, moved bool) {
	note, moved := m.voided.Get(holderKey(claim))
	holder = claim.ID
	binary.BigEndian.PutUint64(holder[8:], uint64(note.Since))
	return holder, moved
}

func (m *Memory) hasMovedAwayLocked(claim *Claim) bool {
	holder, moved := m.holderLocked(claim)
	return moved && holder != claim.ID
}

// reclaimLocked gives the request's identity the place that its key is for.
// It reports false, and changes nothing, if that place has led to a seat or was taken away.
func (m *Memory) reclaimLocked(req *Request) bool {
	claim := &req.Claim
	if own, queued := m.queue.Get(claim.ID); queued && own.Value.joined == claim.Joined {
		return true // an ordinary check-in
	}
	if m.hasSeatLocked(claim.ID) {
		return true // which is better than any place
	}
	holder, moved := m.holderLocked(claim)
	if !moved {
		holder = req.Formerly
	}
	turn, seated := m.seats.Get(holder)
	seated = seated && turn.Value.joined == claim.Joined
	if seated && turn.State == inside || m.isVoidLocked(holder, claim) {
		return false
	}

	m.queue.Delete(claim.ID) // a later place, taken before the key was shown
	place, queued := m.queue.Get(holder)
	queued = queued && place.Value.joined == claim.Joined
	if !seated && !queued {
		m.flow.waiterReturned()
	}
	if holder == claim.ID {
		return true
	}
	if seated {
		moveRow(&m.seats, turn, claim.ID)
	} else if queued {
		moveRow(&m.queue, place, claim.ID)
	}
	if pass, held := m.passOf[holder]; held {
		delete(m.passOf, holder)
		m.passOf[claim.ID] = pass
	}
	m.voidLocked(holderKey(claim), Time(binary.BigEndian.Uint64(claim.ID[8:])), m.placesLapseLocked())
	return true
}

func moveRow[V any](t *table.Table[V], row table.Row[V], to ID) {
	t.Delete(row.ID)
	row.ID = to
	t.Put(row)
}
