package admission_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const scalper Address = 7

func twoPerAddress(r *Rules) { r.MaxPerIP, r.ReclaimWithin = 2, time.Hour }

func (s *story) from(address Address) *visitor {
	v := s.visitor()
	v.request.Address = address
	return v
}

func TestAddressIsLimitedHoweverItComesByItsRows(t *testing.T) {
	s := newStory(t, 1, twoPerAddress)
	s.from(scalper).enters()
	saved := []*visitor{s.from(scalper), s.from(scalper), s.from(scalper)}
	for _, v := range saved {
		v.gets(Waiting)
	}
	saved[0].waitsAt(1)
	saved[1].gets(Limited)
	s.from(scalper).gets(Limited)

	s.configure(func(r *Rules) { r.Capacity = 100 })
	saved[0].enters()
	s.elapse(time.Minute)
	s.from(scalper).gets(Limited)
	saved[2].gets(Limited)
	s.from(scalper + 1).enters()

	s.setGate(GateReleased)
	hoarded := s.from(scalper)
	hoarded.enters()
	s.setGate(GateNormal)
	hoarded.gets(Limited)
	if got := must(s.room.memory.Busiest(s.now)); !slices.Equal(got, []Holding{{scalper.Group(), 2}}) {
		t.Errorf("got %v", got)
	}
	s.elapse(5 * time.Minute)
	s.from(scalper).enters()
}

func TestAddressLimitTakesNoRowAndSparesPassesAndSleepers(t *testing.T) {
	s := newStory(t, 1, func(r *Rules) { r.ReclaimWithin = time.Hour })
	in, sleeper := s.insider(), s.from(scalper)
	sleeper.gets(Waiting)
	sleeper.gets(Waiting)
	s.elapse(6*time.Minute, in)
	others := []*visitor{s.from(scalper), s.from(scalper), s.from(scalper)}
	for i, v := range others {
		v.gets(Waiting)
		v.waitsAt(i + 1)
	}
	s.configure(twoPerAddress)
	others[2].waitsAt(3)
	if got := sleeper.wakes().ask(Poll); got.Position != 1 {
		t.Errorf("the sleeper: %+v", got)
	}

	s.configure(func(r *Rules) { r.Capacity = 100 })
	s.elapse(time.Minute, in)
	member, copier := s.from(scalper), s.from(scalper)
	member.request.Pass = Pass{ID: ID{9}, Expires: s.now.Add(time.Hour)}
	copier.request.Pass = member.request.Pass
	member.gets(Waiting)
	member.enters()
	copier.gets(Limited)
}

func TestPresaleIsForHoldersAndThoseInside(t *testing.T) {
	s := newStory(t, 1)
	in, waiter := s.insider(), s.waiter()
	s.configure(func(r *Rules) { r.PassesOnly, r.Capacity = true, 100 })
	s.room.settle(s.now)
	in.enters()
	waiter.gets(InviteOnly)
	s.visitor().gets(InviteOnly)
	s.wantCounts(1, 0, 0)

	member, copier := s.visitor(), s.visitor()
	member.request.Pass = Pass{ID: ID{9}, Expires: s.now.Add(time.Hour)}
	copier.request.Pass = member.request.Pass
	member.gets(Waiting)
	copier.gets(Waiting)
	if !member.enters().ClaimedPass || copier.gets(InviteOnly).Pass != PassSpent {
		t.Error("one pass must admit one visitor")
	}
}
