package room

import (
	"cmp"
	"iter"
	"os"
	"sync"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// TableName is one of a room's two tables.
type TableName string

// The tables.
const (
	Inside TableName = "inside"
	Queue  TableName = "queue"
)

// Columns names the cells of a table's rows.
func (t TableName) Columns() []string {
	if t == Inside {
		return []string{"id", "state", "last_seen", "expires_at", "source"}
	}
	return []string{"position", "id", "state", "joined_at", "waiting_seconds", "last_seen", "source"}
}

// Listing is part of a table. Its rows are read a page at a time, as they are
// consumed, so that neither the room's lock nor memory is held for a long one.
type Listing struct {
	// Total is the length of the table when the listing began.
	Total int
	// A cell is a string, an int or a time.Time.
	Rows iter.Seq2[[]any, error]
}

var hostName = sync.OnceValue(func() string {
	name, _ := os.Hostname() // without one, the column is empty
	return name
})

func shown(t admission.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// List returns up to limit rows of a table.
func (r *Room) List(table TableName, offset, limit int) (Listing, error) {
	s := r.current()
	if table == Inside {
		return list(s.tables, tables.Seats, offset, limit, func(seat admission.Seat) []any {
			state := "inside"
			if s.Mode == settings.Monitor {
				state = "rehearsal"
			} else if seat.Called {
				state = "called"
			}
			return []any{seat.ID.String(), state, shown(seat.LastSeen), shown(seat.Expires), cmp.Or(seat.Source, hostName())}
		})
	}
	return list(s.tables, tables.Places, offset, limit, func(place admission.Place) []any {
		state := "away"
		if place.Present {
			state = "present"
		}
		waited := max(0, int(s.now().Sub(place.Joined).Seconds()))
		return []any{place.Position, place.ID.String(), state, shown(place.Joined), waited, shown(place.LastSeen), cmp.Or(place.Source, hostName())}
	})
}

func list[T any](live *running, read func(tables, admission.Time, admission.Span) (admission.Page[T], error), offset, limit int, cells func(T) []any) (Listing, error) {
	var first admission.Page[T]
	if live != nil {
		var err error
		if first, err = read(live, now(), admission.Span{Offset: offset, Limit: limit}); err != nil {
			return Listing{}, err
		}
	}
	rows := func(yield func([]any, error) bool) {
		// A table that grows faster than it is read must not make the listing endless.
		page, left := first, min(limit, first.Total-offset)
		for {
			for _, row := range page.Rows {
				if !yield(cells(row), nil) {
					return
				}
			}
			if left -= len(page.Rows); left <= 0 || page.Next == nil {
				return
			}
			var err error
			if page, err = read(live, now(), admission.Span{After: page.Next, Limit: left}); err != nil {
				yield(nil, err)
				return
			}
		}
	}
	return Listing{Total: first.Total, Rows: rows}, nil
}
