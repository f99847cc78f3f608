package admission_test

import (
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func TestTicketsRebuildTheRoomAfterARestart(t *testing.T) {
	s := newStory(t, 2)
	quick, slow := s.insider(), s.insider()
	first, second := s.waiter(), s.waiter()
	s.restart()
	second.waitsAt(1)
	s.visitor().gets(Waiting)
	quick.enters()
	first.waitsAt(1)
	s.elapse(55*time.Second, first, second)
	slow.enters()
	s.elapse(10*time.Second, first, second)
	s.wantCounts(2, 0, 2)
	second.waitsAt(2)
}

func TestSeatsAreKeptForStragglersWhileInsidersStillReturn(t *testing.T) {
	s := newStory(t, 2)
	late, later := s.insider(), s.insider()
	waiter := s.waiter()
	s.restart()
	s.elapse(55*time.Second, waiter)
	late.enters()
	s.elapse(20*time.Second, waiter)
	later.enters()
	s.wantCounts(2, 0, 1)
}

func TestRestartHonoursASeatWhoseTicketLapsedBeforeIt(t *testing.T) {
	s := newStory(t, 1)
	v := s.insider()
	s.elapse(149 * time.Second)
	v.enters()
	s.elapse(299 * time.Second)
	s.restart()
	s.insider()
	v.enters()
}

func TestLapsedOrUncrowdedTicketsStartNoHold(t *testing.T) {
	s := newStory(t, 10)
	uncrowded := s.insider()
	s.restart()
	uncrowded.enters()
	s.insider()

	s = newStory(t, 1)
	yesterdays := s.insider()
	s.elapse(8 * time.Minute)
	s.restart()
	yesterdays.enters()
}

func TestRecoveryOfZeroIsNoHold(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.Recovery = 0 })
	s.insider()
	waiter := s.waiter()
	s.restart()
	waiter.enters()
}

func TestRecoveryHoldsOncePerEpochAndNotInQuickSuccession(t *testing.T) {
	s := newStory(t, 100)
	from := func(epoch Epoch) {
		v := s.visitor()
		v.request.HasTicket = true
		v.request.Claim = Claim{
			ID: ID{byte(epoch)}, Epoch: epoch, Issued: s.now, Joined: s.now, SeatUntil: s.now.Add(time.Minute),
			HadRow: true, Crowded: true,
		}
		v.enters()
	}
	from(7)
	s.visitor().gets(Waiting)
	s.elapse(s.rules.Recovery + time.Second)
	from(8)
	s.insider()
	s.elapse(s.rules.AbandonAfter)
	from(7)
	s.insider()
	from(9)
	s.visitor().gets(Waiting)
}

func TestSeatFromOtherTablesBeatsAStaleWaitingRow(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.Recovery = 0 })
	s.insider()
	v := s.waiter()
	primary := s.room
	s.restart()
	v.enters()
	s.room = primary
	v.enters()
	s.wantCounts(2, 0, 0)
}

func TestRestoredSeatCannotBeRestoredTwice(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.Recovery = 0 })
	saved := s.insider()
	s.restart()
	saved.copy().enters()
	s.elapse(s.rules.IdleTimeout + time.Second)
	s.insider()
	saved.gets(Waiting)
}

func TestAfterAGapTheSeatGoesToTheSeniorNotTheQuickest(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.IdleTimeout = 2 * time.Minute })
	s.insider()
	senior, junior := s.waiter(), s.waiter()
	s.elapse(3 * time.Minute)
	junior.waitsAt(2)
	s.elapse(s.rules.Refresh)
	senior.waitsAt(1)
	s.elapse(5 * time.Second)
	junior.waitsAt(1)
	senior.enters()
}

func TestFirstTicketThatReturnsAfterAGapStartsTheHoldToo(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.IdleTimeout = 2 * time.Minute })
	s.insider()
	line, fresh := s.waiters(2), s.visitor()
	fresh.gets(Waiting)
	s.elapse(3 * time.Minute)
	fresh.waitsAt(3)
	line[1].waitsAt(2)
	line[0].waitsAt(1)
	s.elapse(s.rules.Round())
	line[0].enters()
}
