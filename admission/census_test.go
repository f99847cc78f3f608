package admission_test

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

type recoverable interface {
	Census(Time) Census
	Recover(Time, Census)
}

func (s *story) census() Census {
	s.room.settle(s.now)
	return agree(s.room, "the census", func(room tables) Census { return room.(recoverable).Census(s.now) })
}

// crash is a restart whose new tables get the last census.
func (s *story) crash() {
	census := s.census()
	s.restart()
	for _, room := range s.room.rooms() {
		room.(recoverable).Recover(s.now, census)
	}
	s.room.settle(s.now)
}

func noHold(r *Rules) { r.Recovery = 0 }

func TestNewcomersGetOnlyTheSeatsThatWereFreeBeforeACrash(t *testing.T) {
	s := newStory(t, 4, noHold)
	insiders := []*visitor{s.insider(), s.insider(), s.insider()}
	s.crash()
	s.insider()
	s.waiter()
	s.crash() // before any has come back
	s.waiter()
	for _, insider := range insiders {
		insider.enters()
	}
	s.wantCounts(3, 0, 1)
}

func TestReservedSeatComesFreeWhenNoTicketCanBringItBack(t *testing.T) {
	s := newStory(t, 3, shortIdle, noHold)
	idle := s.insider()
	s.elapse(30 * time.Second)
	active, paying := s.insider(), s.insider()
	paying.amend(Extend, 10*time.Minute)
	s.crash()
	line := s.waiters(2)
	s.elapse(55*time.Second, line[0], line[1], active)
	s.wantCounts(1, 0, 2)
	s.elapse(10*time.Second, line[0], line[1], active)
	s.wantCounts(2, 0, 1)
	idle.gets(Waiting)

	s.elapse(8*time.Minute, line[0], line[1], active)
	paying.enters()
	s.wantCounts(3, 0, 1)
}

func TestCensusWithALineHoldsAdmissionsBeforeAnyTicketComesBack(t *testing.T) {
	s := newStory(t, 5, func(r *Rules) { r.Surge = 1 })
	s.insider()
	waiter := s.waiter()
	s.crash()
	s.waiter()
	waiter.waitsAt(1)
}

func TestCensusFromBeforeAClearReservesNothing(t *testing.T) {
	s := newStory(t, 1)
	s.insider()
	census := s.census()
	s.rules.ClearedAt = s.now
	s.restart()
	for _, room := range s.room.rooms() {
		room.(recoverable).Recover(s.now, census)
	}
	s.room.settle(s.now)
	s.insider()
}

func TestCapacityHoldsAfterACrashHoweverRarelyInsidersClick(t *testing.T) {
	const capacity = 40
	for _, meanGap := range []float64{30, 120, 300} {
		s, random := newStory(t, capacity, func(r *Rules) { r.CookielessSeats = 0 }), rand.New(rand.NewPCG(1, 0))
		var insiders, line []*visitor
		for range capacity {
			insiders = append(insiders, s.insider())
		}
		for second := range 700 {
			if second == 200 {
				s.crash()
				line = s.waiters(capacity)
			}
			s.elapse(time.Second)
			for _, insider := range insiders {
				if random.Float64() < 1/meanGap {
					insider.ask(Browse)
				}
			}
			for i := second % 60; i < len(line); i += 60 {
				line[i].ask(Browse)
			}
			if got := s.status(); got.Inside+got.Called > capacity {
				t.Fatalf("with clicks %v s apart, after %d s: %+v", meanGap, second, got)
			}
		}
		s.census()
	}
}
