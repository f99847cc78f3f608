package admission

import (
	"flag"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless -rapid.seed gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Any ticket the room ever issued may come back at any time, for any purpose.
func TestNoOrderOfRequestsOrReplaysBreaksTheTables(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := newStory(t, rapid.IntRange(1, 3).Draw(rt, "capacity"), shortIdle, func(r *Rules) { r.CookielessSeats = 1 })
		tickets := []*visitor{s.visitor()}
		for range 300 {
			s.pass(rapid.SampledFrom([]time.Duration{0, 0, 0, time.Second, 7 * time.Second, 40 * time.Second}).Draw(rt, "pause"))
			v := tickets[max(0, len(tickets)-1-rapid.IntRange(0, 40).Draw(rt, "ticket"))].copy()
			if rapid.IntRange(0, 4).Draw(rt, "newcomer") == 0 {
				v = s.visitor()
			}
			verdict := v.ask(Purpose(rapid.IntRange(0, 2).Draw(rt, "purpose")))
			if verdict.Renew {
				tickets = append(tickets, v)
			}

			m := s.room
			if m.seats.Len() > s.rules.Capacity {
				rt.Fatalf("%d seats at capacity %d", m.seats.Len(), s.rules.Capacity)
			}
			if m.queue.Count(present) > 0 && m.canSeatLocked() {
				rt.Fatal("a seat is free while someone waits for it")
			}
			awaiting := 0
			for _, row := range m.seats.Slice(0, MaxPage) {
				if _, queued := m.queue.Get(row.ID); queued {
					rt.Fatal("one identity has a seat and a place")
				}
				if row.Value.cookie == awaitingCookie {
					awaiting++
				}
			}
			if m.cookieless[0] != awaiting {
				rt.Fatalf("%d cookieless seats counted, %d in the table", m.cookieless[0], awaiting)
			}
		}
	})
}
