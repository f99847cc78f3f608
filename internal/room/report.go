package room

import (
	"iter"
	"math"
	"os"
	"sync"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// Status is a room's state, as the admin API gives it.
type Status struct {
	Name               string        `json:"name"`
	Mode               settings.Mode `json:"mode"`
	Gate               string        `json:"gate"`
	Capacity           int           `json:"capacity"`
	Inside             int           `json:"inside"`
	Called             int           `json:"called"`
	Active             int           `json:"active"`
	Waiting            int           `json:"waiting"`
	AdmittedLastMinute int           `json:"admitted_last_minute"`
	ETASeconds         int           `json:"eta_seconds"`
	TicketsOut         int           `json:"tickets_out"`
	TicketsRejected    uint64        `json:"tickets_rejected"`
}

// Status returns the room's state.
func (r *Room) Status() (Status, error) {
	s := r.current()
	var counts admission.Status
	if s.tables != nil {
		var err error
		if counts, err = s.tables.Status(now()); err != nil {
			return Status{}, err
		}
	}
	return Status{
		Name: r.name, Mode: s.Mode, Gate: "normal", Capacity: s.Capacity,
		Inside: counts.Inside, Called: counts.Called, Active: counts.Inside + counts.Called, Waiting: counts.Waiting,
		AdmittedLastMinute: counts.AdmittedLastMinute, ETASeconds: WholeSeconds(counts.Wait),
		TicketsOut: counts.TicketsOut, TicketsRejected: r.ticketsRejected.Load(),
	}, nil
}

// WholeSeconds rounds a wait up, so that it is zero only if there is none.
func WholeSeconds(wait time.Duration) int { return int(math.Ceil(wait.Seconds())) }

// InsideRow is a row of the inside table.
type InsideRow struct {
	ID        string    `json:"id"`
	State     string    `json:"state"`
	LastSeen  time.Time `json:"last_seen"`
	ExpiresAt time.Time `json:"expires_at"`
	Source    string    `json:"source"`
}

// QueueRow is a row of the queue table.
type QueueRow struct {
	Position       int       `json:"position"`
	ID             string    `json:"id"`
	State          string    `json:"state"`
	JoinedAt       time.Time `json:"joined_at"`
	WaitingSeconds int       `json:"waiting_seconds"`
	LastSeen       time.Time `json:"last_seen"`
	Source         string    `json:"source"`
}

// Listing is part of a table. Its rows are read a page at a time, as they are
// consumed, so that neither the room's lock nor memory is held for a long one.
type Listing[R any] struct {
	// Total is the length of the table when the listing began.
	Total int
	Rows  iter.Seq2[R, error]
}

var hostName = sync.OnceValue(func() string {
	name, _ := os.Hostname() // without one, the column is empty
	return name
})

func shown(t admission.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// Inside lists the seats.
func (r *Room) Inside(offset, limit int) (Listing[InsideRow], error) {
	return list(r, tables.Seats, offset, limit, func(seat admission.Seat) InsideRow {
		state := "inside"
		if seat.Called {
			state = "called"
		}
		return InsideRow{ID: seat.ID.String(), State: state, LastSeen: shown(seat.LastSeen), ExpiresAt: shown(seat.Expires), Source: hostName()}
	})
}

// Queue lists the line.
func (r *Room) Queue(offset, limit int) (Listing[QueueRow], error) {
	return list(r, tables.Places, offset, limit, func(place admission.Place) QueueRow {
		state := "away"
		if place.Present {
			state = "present"
		}
		return QueueRow{
			Position: place.Position, ID: place.ID.String(), State: state, JoinedAt: shown(place.Joined),
			WaitingSeconds: max(0, int(now().Sub(place.Joined).Seconds())), LastSeen: shown(place.LastSeen), Source: hostName(),
		}
	})
}

func list[T, R any](r *Room, read func(tables, admission.Time, admission.Span) (admission.Page[T], error), offset, limit int, describe func(T) R) (Listing[R], error) {
	live := r.current().tables
	var first admission.Page[T]
	if live != nil {
		var err error
		if first, err = read(live, now(), admission.Span{Offset: offset, Limit: limit}); err != nil {
			return Listing[R]{}, err
		}
	}
	rows := func(yield func(R, error) bool) {
		// A table that grows faster than it is read must not make the listing endless.
		page, left := first, min(limit, first.Total-offset)
		for {
			for _, row := range page.Rows {
				if !yield(describe(row), nil) {
					return
				}
			}
			if left -= len(page.Rows); left <= 0 || page.Next == nil {
				return
			}
			var err error
			if page, err = read(live, now(), admission.Span{After: page.Next, Limit: left}); err != nil {
				yield(*new(R), err)
				return
			}
		}
	}
	return Listing[R]{Total: first.Total, Rows: rows}, nil
}

// RemoveInside drops a row of the inside table, and reports whether there was one.
func (r *Room) RemoveInside(id admission.ID) (bool, error) { return r.remove(tables.RemoveSeat, id) }

// RemoveQueued drops a row of the queue table, and reports whether there was one.
func (r *Room) RemoveQueued(id admission.ID) (bool, error) { return r.remove(tables.RemoveWaiter, id) }

func (r *Room) remove(from func(tables, admission.Time, admission.ID) (bool, error), id admission.ID) (bool, error) {
	if live := r.current().tables; live != nil {
		return from(live, now(), id)
	}
	return false, nil
}
