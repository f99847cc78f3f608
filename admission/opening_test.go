package admission_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func opensIn(d time.Duration) func(*Rules) { return func(r *Rules) { r.OpensAt = Opening.Add(d) } }

// early arrives before the opening, and checks in.
func (s *story) early() *visitor {
	s.Helper()
	v := s.visitor()
	for range 2 {
		if got := v.gets(NotOpen); got.Position != 0 || got.Wait != 0 {
			s.Fatalf("before the opening: %+v", got)
		}
	}
	return v
}

func byLot(visitors []*visitor) []*visitor {
	return slices.SortedFunc(slices.Values(visitors), func(a, b *visitor) int {
		return cmp.Compare(lotOf(&a.request.Claim), lotOf(&b.request.Claim))
	})
}

// wantLine has everyone check in, the last first, and then checks the positions.
func (s *story) wantLine(line ...*visitor) {
	s.Helper()
	for _, v := range slices.Backward(line) {
		v.ask(Poll)
	}
	for i, v := range line {
		v.waitsAt(i + 1)
	}
}

func TestDrawOutlastsARestartAndAMovedTime(t *testing.T) {
	s := newStory(t, 1, opensIn(time.Minute))
	var crowd []*visitor
	for range 12 {
		crowd = append(crowd, s.early())
	}
	s.elapse(55*time.Second, crowd...)
	s.wantCounts(0, 0, 12)
	s.elapse(5 * time.Second)
	late, drawn := s.waiter(), byLot(crowd)
	line := append(slices.Clone(drawn[1:]), late)
	s.wantLine(line...)
	drawn[0].enters()

	s.restart()
	drawn[0].enters()
	s.wantLine(line...)
	for _, opensAt := range []Time{0, Opening} {
		s.configure(func(r *Rules) { r.OpensAt = opensAt })
		s.restart()
		drawn[0].enters()
		s.wantLine(line...)
	}
	s.configure(opensIn(70 * time.Second))
	s.elapse(10*time.Second, drawn...)
	s.wantLine(line...)
}

func TestFirstTicketIsInTheDrawOnlyIfItComesBackSoon(t *testing.T) {
	s := newStory(t, 1, opensIn(time.Second))
	hoarded, prompt := s.visitor(), s.visitor()
	hoarded.gets(NotOpen)
	prompt.gets(NotOpen)
	s.setGate(GatePaused)
	s.elapse(5 * time.Second)
	inTime := prompt.gets(Paused).Claim.Standing
	s.elapse(10 * time.Second)
	if late := hoarded.gets(Paused); inTime != Drawn || late.Claim.Standing != ByArrival || late.Position != 2 {
		t.Errorf("standing %d, and then %+v", inTime, late)
	}
}

func TestQueueOpeningStopsSeatsAndTurns(t *testing.T) {
	s := newStory(t, 2, shortIdle, opensIn(5*time.Minute), func(r *Rules) {
		r.QueueOpensAt = Opening.Add(70 * time.Second)
	})
	camper := s.insider()
	s.insider()
	line := s.waiters(4)
	s.elapse(65*time.Second, append(line[1:], camper)...)
	s.wantCounts(1, 1, 3)
	s.elapse(5 * time.Second)
	line[0].gets(NotOpen)
	camper.amend(Extend, time.Hour)
	s.elapse(50*time.Second, append(line, camper)...)
	camper.enters()
	s.elapse(6 * time.Second)
	camper.gets(NotOpen)

	everyone := append(slices.Clone(line), camper)
	s.elapse(170*time.Second, everyone...)
	s.elapse(5 * time.Second)
	s.wantLine(byLot(everyone)[2:]...)
}

func TestGateComesBeforeTheOpening(t *testing.T) {
	s := newStory(t, 1, opensIn(time.Hour))
	v := s.early()
	s.setGate(GatePaused)
	if got := v.gets(Paused); got.Position != 0 {
		t.Errorf("a pause showed the draw: %+v", got)
	}
	s.setGate(GateReleased)
	v.enters()
}

func TestNobodyEntersEarlyWhileTheTablesAreOutOfReach(t *testing.T) {
	rules := DefaultRules()
	opensIn(time.Hour)(&rules)
	got := Afar{Rules: &rules}.Guess(Opening, &Request{}, Admitted)
	if got.Outcome != NotOpen || got.Claim.Standing != Drawn || !got.Renew {
		t.Errorf("got %+v", got)
	}
	rules.OpensAt = Opening.Add(time.Second)
	for after, want := range map[time.Duration]Standing{5 * time.Second: Drawn, time.Minute: ByArrival} {
		later := Afar{Rules: &rules}.Guess(Opening.Add(after), &Request{Claim: got.Claim, HasTicket: true}, Waiting)
		if later.Claim.Standing != want {
			t.Errorf("a first ticket after %v: %+v", after, later)
		}
	}
}

func (s *story) holder(pass byte) *visitor {
	v := s.visitor()
	v.request.Pass = Pass{ID: ID{pass}, Expires: Opening.Add(time.Hour)}
	return v
}

func (v *visitor) isTold(pass PassState, position int) {
	v.Helper()
	if got := v.ask(Browse); got.Pass != pass || got.Position != position {
		v.Fatalf("pass %q at position %d, want %q at %d", got.Pass, got.Position, pass, position)
	}
}

func TestPassPutsOneVisitorAtTheFront(t *testing.T) {
	s := newStory(t, 1, shortIdle, func(r *Rules) { r.MaxQueue = 2 })
	insider, line := s.insider(), s.waiters(2)
	for range 3 {
		s.holder(1).isTold(PassAccepted, 1) // a scanner, which keeps no cookie
	}
	holder := s.holder(1)
	for range 3 {
		holder.isTold(PassAccepted, 1)
	}
	s.wantCounts(1, 0, 3)
	s.holder(1).isTold(PassSpent, 0) // the line is full for ordinary visitors
	line[0].request.Pass = holder.request.Pass
	line[0].isTold(PassSpent, 2)
	line[1].request.Pass = s.holder(2).request.Pass
	line[1].isTold(PassAccepted, 1)

	holder.request.Pass, line[0].request.Pass, line[1].request.Pass = Pass{}, Pass{}, Pass{}
	s.restart()
	insider.enters()
	s.wantLine(line[1], holder, line[0])
	s.elapse(3*time.Minute, line[0]) // long enough for a missed turn
	holder.ask(Poll)
	line[1].ask(Poll)
	s.wantCounts(1, 0, 2)
}

func TestPassIsKeptUntilItHelps(t *testing.T) {
	s := newStory(t, 1)
	first := s.holder(1)
	first.enters()
	first.enters()
	waiter := s.waiter()
	s.setGate(GateClosed)
	waiter.request.Pass = first.request.Pass
	waiter.isTold("", 0)
	s.setGate(GateNormal)
	s.holder(1).isTold(PassAccepted, 1)

	lapsed := s.holder(2)
	lapsed.request.Pass.Expires = s.now
	lapsed.isTold(PassExpired, 2)
}

func TestPassWaitsForTheOpeningAndBeatsTheDraw(t *testing.T) {
	s := newStory(t, 1, opensIn(10*time.Second))
	drawn, holder := s.early(), s.holder(1)
	holder.gets(NotOpen)
	holder.gets(NotOpen)
	s.elapse(10 * time.Second)
	drawn.waitsAt(1)
	holder.enters()
}

func TestPassIsGoodUntilItHasLedToASeat(t *testing.T) {
	s := newStory(t, 1, shortIdle, opensIn(6*time.Minute))
	curious := s.holder(1)
	curious.gets(NotOpen)
	curious.gets(NotOpen)
	s.holder(1).isTold(PassSpent, 0)
	s.elapse(355 * time.Second)
	onTheDay := s.holder(1)
	onTheDay.isTold(PassAccepted, 0)
	onTheDay.isTold(PassAccepted, 0)
	s.elapse(5 * time.Second)
	onTheDay.enters()
	s.elapse(6 * time.Minute)
	s.insider()
	onTheDay.isTold(PassSpent, 1)
}
