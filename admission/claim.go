package admission

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

type (
	// Time is a moment on the room's clock.
	Time = table.Time
	// ID is a visitor's identity.
	ID = table.ID
)

// Epoch names one life of a room's tables. It changes whenever they are lost.
type Epoch uint64

// Claim is what a ticket says.
type Claim struct {
	ID    ID
	Epoch Epoch
	// Issued is when this ticket was written.
	Issued Time
	// Joined is the first contact, and so the visitor's seniority.
	Joined Time
	// Entered is when the visitor took a seat, or zero.
	Entered Time
	// SeatUntil and PlaceUntil are when the ticket stops being good for a seat
	// and for a place. Zero is never good.
	SeatUntil, PlaceUntil Time
	// HadRow is false for the ticket of a first contact with a full room, or a released one.
	HadRow bool
	// Crowded says that the room was nearly full, or had a line.
	Crowded bool
	// Extended says that SeatUntil was set outright. It outranks Rules.MaxSession, and has no grace.
	Extended bool
	Standing Standing
}

// Resolution is the finest step of time that every kind of tables keeps.
const Resolution = time.Microsecond

// withGrace extends one of the claim's deadlines by half its lifetime. Tickets
// are renewed only at half-life, so a row can outlast its ticket by that much.
func (c *Claim) withGrace(until Time) Time {
	if until == 0 {
		return 0
	}
	return until.Add((until.Sub(c.Issued) / 2).Truncate(Resolution))
}

func (c *Claim) seatWithGrace() Time {
	if c.Extended {
		return c.SeatUntil
	}
	return c.withGrace(c.SeatUntil)
}

// Covers reports whether this ticket will do instead of the next, as it does
// for as long as it could make the same row again after a crash.
func (c *Claim) Covers(next *Claim) bool {
	return c.Epoch == next.Epoch && c.HadRow && c.Joined == next.Joined && c.Standing == next.Standing && c.Extended == next.Extended &&
		c.SeatUntil <= next.SeatUntil && c.seatWithGrace() >= next.SeatUntil && c.withGrace(c.PlaceUntil) >= next.PlaceUntil
}

// goodUntil returns until when tables of the given epoch honour the claim.
// Those that issued it have the row to go by; others must allow for the grace.
func (c *Claim) goodUntil(epoch Epoch) (forSeat, forPlace Time) {
	if c.Epoch == epoch {
		return c.SeatUntil, c.PlaceUntil
	}
	return c.seatWithGrace(), c.withGrace(c.PlaceUntil)
}

// stayEnds is when Rules.MaxSession ends the stay that the ticket speaks of.
func (c *Claim) stayEnds(rules *Rules) Time {
	if c.Extended {
		return rules.stayEnds(c.Entered, c.SeatUntil)
	}
	return rules.stayEnds(c.Entered, 0)
}
