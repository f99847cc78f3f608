package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

func TestAdminShowsAndEditsTheTables(t *testing.T) {
	s := serve(t, site(oneSeat))
	in := s.insider()
	line := []*client{s.waiter(), s.waiter(), s.waiter()}
	rooms := decode[struct{ Rooms []status }](s.admin(http.MethodGet, "")).Rooms
	wantEqual(t, "rooms", len(rooms), 1)
	wantEqual(t, "status", rooms[0], status{Name: "default", Mode: "active", Gate: "normal", Capacity: 1, Inside: 1, Active: 1, Waiting: 3, AdmittedLastMinute: 1})

	seat := s.list("inside").Rows[0]
	wantEqual(t, "state and source", seat.State+" "+seat.Source, "inside "+must(os.Hostname()))
	wantEqual(t, "seat's life", seat.ExpiresAt.Sub(seat.LastSeen), 5*time.Minute)

	all, page := s.list("queue?limit=all"), s.list("queue?offset=1&limit=1")
	wantEqual(t, "rows, rows of a page, total", [3]int{len(all.Rows), len(page.Rows), page.Total}, [3]int{3, 1, 3})
	wantEqual(t, "second row", page.Rows[0], all.Rows[1])
	wantEqual(t, "position", page.Rows[0].Position, 2)
	wantEqual(t, "state", page.Rows[0].State, "present")
	wantEqual(t, "rows past the end", len(s.list("queue?offset=9223372036854775807").Rows), 0)

	s.admin(http.MethodDelete, "/default/queue/"+all.Rows[0].ID).wantStatus(http.StatusNoContent)
	line[1].waitsAt(1)
	line[0].waitsAt(1)
	s.freeSeat()
	wantEqual(t, "state", s.list("inside").Rows[0].State, "called")
	in.enters()
	s.wantCounts(1, 1, 2)
}

func TestAdminErrors(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.insider()
	id := s.list("inside").Rows[0].ID
	for _, test := range []struct {
		request string
		status  int
		cause   string
	}{
		{"GET /shop", 404, `no room "shop"`},
		{"GET /default/seats", 404, "no route"},
		{"GET /default/queue?limit=-1", 400, `limit "-1"`},
		{"GET /default/queue?offset=ten", 400, `offset "ten"`},
		{"GET /default/queue?limt=1", 400, `unknown parameter "limt"`},
		{"GET /default/queue?limit=%zz", 400, "bad query"},
		{"POST /default", 405, "want GET"},
		{"GET /default/inside/" + id, 405, "want DELETE"},
		{"DELETE /default/queue/" + id, 404, "no row"},
		{"DELETE /default/inside/12", 404, "not an id"},
	} {
		method, path, _ := strings.Cut(test.request, " ")
		wantContains(t, decode[struct{ Error string }](s.admin(method, path).wantStatus(test.status)).Error, test.cause)
	}
	s.wantCounts(1, 0, 0)
}
