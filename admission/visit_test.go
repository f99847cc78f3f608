package admission_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/table"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func TestRacingNewcomersFillTheRoomExactly(t *testing.T) {
	onEachRoom(t, 25, func(t *testing.T, room tables) {
		var admitted atomic.Int32
		var racers sync.WaitGroup
		for range 400 {
			racers.Go(func() {
				if room.Visit(Opening, Request{Claim: Claim{ID: table.NewID()}}).Outcome == Admitted {
					admitted.Add(1)
				}
			})
		}
		racers.Wait()
		if status, _ := room.Status(Opening); admitted.Load() != 25 || status.Inside != 25 {
			t.Errorf("admitted %d, with %d inside", admitted.Load(), status.Inside)
		}
	})
}

func TestOrderIsThatOfFirstContactNotOfReturn(t *testing.T) {
	s := newStory(t, 1)
	s.insider()
	early, late := s.visitor(), s.visitor()
	early.gets(Waiting)
	late.gets(Waiting)
	s.wantCounts(1, 0, 0)
	late.waitsAt(1)
	early.waitsAt(1)
	late.waitsAt(2)
}

func TestFreedSeatIsReservedForTheSeniorWaiter(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	first, second := s.waiter(), s.waiter()
	s.elapse(time.Minute + time.Second)
	s.wantCounts(0, 1, 1)
	s.visitor().gets(Waiting)
	second.waitsAt(1)
	first.enters()
	s.wantCounts(1, 0, 1)
}

func TestTicketsOnTheirWayBackKeepNewcomersOut(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	s.elapse(59 * time.Second)
	slow := s.visitor()
	slow.gets(Waiting)
	s.elapse(2 * time.Second)
	s.wantCounts(0, 0, 0)
	s.visitor().gets(Waiting)
	slow.enters()
	if got := s.status().TicketsOut; got != 1 {
		t.Errorf("%d tickets out, want only the one that has not come back", got)
	}
	s.elapse(s.rules.Round() + time.Second)
	if got := s.status().TicketsOut; got != 0 {
		t.Errorf("%d tickets out after a round", got)
	}
}

func TestSeatSlidesAndOutlastsItsTicket(t *testing.T) {
	s := newStory(t, 1)
	v := s.insider()
	s.elapse(149 * time.Second)
	if v.enters().Renew {
		t.Error("renewed with over half the ticket left")
	}
	waiter := s.waiter()
	s.elapse(299*time.Second, waiter)
	if !v.enters().Renew {
		t.Error("a lapsed ticket was not renewed")
	}
	waiter.waitsAt(1)
}

func TestLoweredIdleTimeoutEndsNoSeatBeforeItsTicket(t *testing.T) {
	s := newStory(t, 1)
	v := s.insider()
	s.configure(shortIdle)
	v.enters()
	waiter := s.waiter()
	s.elapse(4*time.Minute, waiter)
	waiter.waitsAt(1)
}

func TestPollTakesASeatButNeverProlongsIt(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	v := s.visitor()
	for range 6 {
		if got := v.ask(Poll).Outcome; got != Admitted {
			t.Fatalf("poll got %q", got)
		}
		s.elapse(10 * time.Second)
	}
	s.elapse(time.Second)
	s.wantCounts(0, 0, 0)
}

func TestOpenRequestKeepsItsSeat(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	v := s.insider()
	for range 10 {
		s.elapse(30 * time.Second)
		s.room.Touch(s.now, v.id())
	}
	s.wantCounts(1, 0, 0)
	s.elapse(time.Minute)
	s.room.Touch(s.now, v.id())
	s.wantCounts(0, 0, 0)
}

func TestPrefetchIsAdmittedOnlyForInsidersAndChangesNothing(t *testing.T) {
	s := newStory(t, 2)
	if got := s.visitor().ask(Prefetch); got.Outcome != Waiting || got.Renew {
		t.Errorf("a newcomer's prefetch got %+v", got)
	}
	if got := s.insider().ask(Prefetch); got.Outcome != Admitted || got.Renew {
		t.Errorf("an insider's prefetch got %+v", got)
	}
	if got := s.status(); got.Inside != 1 || got.TicketsOut != 0 {
		t.Errorf("status %+v", got)
	}
}

func TestAnonymousRequestPassesExactlyWhenANewcomerWould(t *testing.T) {
	for name, rules := range map[string]func(*Rules){
		"capacity": func(r *Rules) { r.Capacity = 3 },
		"surge":    func(r *Rules) { r.Surge = 3 },
		"address":  func(r *Rules) { r.Surge, r.CookielessSeats = 50, 3 },
	} {
		s := newStory(t, 100, rules)
		for i, want := range []Outcome{Admitted, Admitted, Admitted, Waiting} {
			before := s.status()
			got := s.visitor().ask(Anonymous)
			after := s.status()
			if got.Outcome != want || got.Renew || after.Inside != i || after.TicketsOut != before.TicketsOut {
				t.Errorf("%s, with %d inside: got %+v, and the status %+v", name, i, got, after)
			}
			s.visitor().gets(want)
		}
	}
}

func TestExpiredSeatsTicketQueuesOnceHoweverOftenItIsSent(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	old := s.insider()
	s.elapse(61 * time.Second)
	s.insider()
	s.waiter()
	for range 3 {
		old.copy().waitsAt(2)
	}
	s.wantCounts(1, 0, 2)
}

func TestUsedPlaceCannotBeUsedAgain(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	cheat, second, third := s.waiter(), s.waiter(), s.waiter()
	saved := cheat.copy()
	s.elapse(65*time.Second, second, third)
	cheat.enters()
	s.elapse(65*time.Second, second, third)
	second.enters()
	saved.copy().waitsAt(2)

	s.elapse(20 * time.Minute)
	if s.room.memory.Remembered() != 0 {
		t.Error("spent tickets are remembered past their lapse")
	}
}

func TestUsedPlaceStaysUsedWhenItsSeatWasRemovedAndRestored(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	cheat := s.waiter()
	saved := cheat.copy()
	s.elapse(65 * time.Second)
	cheat.enters()
	if ok, _ := s.room.RemoveSeats(s.now, []ID{cheat.id()}, false); !ok[0] {
		t.Fatal("no seat to remove")
	}
	cheat.enters()
	line := s.waiters(2)
	s.elapse(65*time.Second, line...)
	saved.waitsAt(2)
}

func TestPlaceFromBeforeARestartStaysUsedThroughItsGrace(t *testing.T) {
	s := newStory(t, 1, shortIdle, func(r *Rules) { r.Recovery = 0 })
	s.insider()
	cheat := s.waiter()
	saved := cheat.copy()
	s.restart()
	s.insider()
	cheat.waitsAt(1)
	s.elapse(65 * time.Second)
	cheat.enters()
	line := s.waiters(2)
	s.elapse(310*time.Second, line...)
	saved.waitsAt(2)
}

func TestWaitersWhoLeftHoldUpOneTurnAtMost(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	s.waiters(10)
	patient := s.waiter()
	s.elapse(time.Minute+s.rules.TurnValidity+time.Second, patient)
	patient.enters()
	s.elapse(s.rules.AbandonAfter)
	s.wantCounts(0, 0, 0)
}

func TestMissedTurnKeepsSeniorityAndTheNextTurnIsLonger(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	sleepy, second, third := s.waiter(), s.waiter(), s.waiter()
	s.elapse(155*time.Second, second, third)
	second.enters()
	sleepy.waitsAt(1)
	s.elapse(4*time.Minute, third)
	s.wantCounts(0, 1, 1)
	sleepy.enters()
}

func TestAwayWaiterIsSkippedButKeepsThePlace(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.IdleTimeout = 2 * time.Minute })
	s.insider()
	absent, second, third := s.waiter(), s.waiter(), s.waiter()
	s.elapse(125*time.Second, second, third)
	second.enters()
	absent.waitsAt(1)
	third.waitsAt(2)
}

func TestAbandonedPlaceIsLost(t *testing.T) {
	s := newStory(t, 1)
	in := s.insider()
	silent, steady := s.waiter(), s.waiter()
	s.elapse(s.rules.AbandonAfter+time.Second, in, steady)
	steady.waitsAt(1)
	silent.waitsAt(2)
}

func TestLoweredCapacityAdmitsNobodyUntilTheRoomIsBelowIt(t *testing.T) {
	s := newStory(t, 3, shortIdle)
	stays, staysLonger := s.insider(), s.insider()
	s.insider()
	s.configure(func(r *Rules) { r.Capacity = 2 })
	waiter := s.waiter()
	s.elapse(2*time.Minute, stays, staysLonger, waiter)
	s.wantCounts(2, 0, 1)
	s.elapse(65*time.Second, staysLonger, waiter)
	waiter.enters()
}

func TestRemovedRowsReturnWithTheirTickets(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.MaxQueue = 2 })
	in := s.insider()
	first, second := s.waiter(), s.waiter()
	if ok, _ := s.room.RemoveWaiters(s.now, []ID{first.id()}, false); !ok[0] {
		t.Fatal("no row to remove")
	}
	s.waiter()
	first.waitsAt(1)
	s.wantCounts(1, 0, 3)

	if ok, _ := s.room.RemoveSeats(s.now, []ID{second.id()}, false); ok[0] {
		t.Error("removed a waiter from the seats")
	}
	if ok, _ := s.room.RemoveSeats(s.now, []ID{in.id()}, false); !ok[0] {
		t.Fatal("no seat to remove")
	}
	first.enters()
	in.enters()
	s.wantCounts(2, 0, 2)
}

func TestExpiryComesInBoundedBatches(t *testing.T) {
	onEachRoom(t, 1, func(t *testing.T, room tables) {
		for range 10 * TickBatch {
			first := room.Visit(Opening, Request{Claim: Claim{ID: table.NewID()}})
			room.Visit(Opening, Request{Claim: first.Claim, HasTicket: true})
		}
		waiting := func() int {
			status, _ := room.Status(Opening)
			return status.Waiting
		}
		for more, before := true, waiting(); more; before = waiting() {
			more = room.Tick(Opening.Add(time.Hour))
			if dropped := before - waiting(); dropped > TickBatch {
				t.Fatalf("one tick dropped %d rows", dropped)
			}
		}
		if waiting() != 0 {
			t.Errorf("%d are left", waiting())
		}
	})
}

func TestListingContinuesWhileTheTableMoves(t *testing.T) {
	s := newStory(t, 1)
	s.insider()
	all := s.waiters(5)
	first, _ := s.room.Places(s.now, Span{Offset: 1, Limit: 2})
	if first.Total != 5 || first.Rows[0].Position != 2 || first.Rows[1].ID != all[2].id() {
		t.Fatalf("first page %+v", first)
	}
	for _, gone := range []int{0, 2} {
		if _, err := s.room.RemoveWaiters(s.now, []ID{all[gone].id()}, false); err != nil {
			t.Fatal(err)
		}
	}
	rest, _ := s.room.Places(s.now, Span{After: first.Next, Limit: 9})
	if len(rest.Rows) != 2 || rest.Rows[0].ID != all[3].id() || rest.Next != nil {
		t.Fatalf("second page %+v", rest)
	}
}
