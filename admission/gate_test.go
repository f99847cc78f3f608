package admission_test

import (
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func (s *story) setGate(gate Gate) { s.configure(func(r *Rules) { r.Gate = gate }) }

func TestReleaseLetsEveryoneInAndThrowsNobodyOutAfterwards(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.Surge, r.MaxQueue = 1, 3*TickBatch })
	s.insider()
	fresh := s.visitor()
	fresh.gets(Waiting)
	line := s.waiters(3 * TickBatch)
	s.setGate(GateReleased)
	line[len(line)-1].enters()
	fresh.enters()
	newcomer := s.visitor()
	newcomer.enters()
	for range 100 {
		s.visitor().enters()
	}
	s.elapse(time.Second)
	s.wantCounts(3, len(line)-1, 0)
	if got := s.status().AdmittedLastMinute; got != 3 {
		t.Errorf("%d entries: requests without a cookie must not count", got)
	}

	s.setGate(GateNormal)
	newcomer.enters()
	line[0].enters()
	s.wantCounts(5, len(line)-2, 0)
	s.visitor().gets(Waiting)
}

func TestPauseKeepsTheLineAndGivesNoSeat(t *testing.T) {
	s := newStory(t, 2, shortIdle)
	stays := s.insider()
	s.insider()
	first := s.waiter()
	s.setGate(GatePaused)
	second := s.visitor()
	second.gets(Paused)
	s.elapse(2*time.Minute, stays, first, second)
	if got := second.gets(Paused); got.Position != 2 || got.Wait != 0 {
		t.Errorf("got %+v", got)
	}
	s.wantCounts(1, 0, 2)
	s.setGate(GateNormal)
	second.waitsAt(1)
	first.enters()
}

func TestClosedGateTakesNoJoinsButThoseCalledGoOn(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	called, waiter, fresh := s.waiter(), s.waiter(), s.visitor()
	fresh.gets(Waiting)
	s.elapse(61 * time.Second)
	s.setGate(GateClosed)
	called.enters()
	fresh.gets(Closed)
	if got := waiter.gets(Closed); got.Position != 0 || s.visitor().gets(Closed).Renew {
		t.Error("a closed room gave a position or a ticket")
	}
	s.wantCounts(1, 0, 1)
}

func TestClearVoidsEveryTicketAlsoAfterARestart(t *testing.T) {
	s := newStory(t, 1)
	in, first, second := s.insider(), s.waiter(), s.waiter()
	s.rules.ClearedAt, _ = s.room.Clear(s.now)
	for range 2 {
		s.wantCounts(0, 0, 0)
		s.insider()
		second.copy().waitsAt(1)
		in.copy().waitsAt(2)
		first.copy().waitsAt(3)
		s.restart()
	}
}

func TestTotals(t *testing.T) {
	s := newStory(t, 1, shortIdle)
	s.insider()
	s.waiters(3)
	s.elapse(10 * time.Minute)
	if got := agree(s.room, "the totals", tables.Totals); got != (Totals{Abandoned: 3, MissedTurns: 1}) {
		t.Errorf("got %+v", got)
	}
}
