package admission_test

import (
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func TestLeaveFreesTheSeatAfterItsGraceAndForGood(t *testing.T) {
	s := newStory(t, 1)
	buyer, next := s.insider(), s.waiter()
	buyer.amend(Extend, time.Hour)
	saved := buyer.copy()
	buyer.amend(Leave, 0)
	s.elapse(9*time.Second, buyer, saved.copy())
	buyer.amend(Extend, time.Hour)
	buyer.enters()
	next.waitsAt(1)
	s.elapse(time.Second)
	next.enters()
	for range 11 {
		saved.copy().waitsAt(1)
		s.elapse(4*time.Minute, next)
	}

	s.restart()
	next.enters()
	buyer.waitsAt(1)
}

func TestMaxSessionEndsABusyStayUnlessItIsExtended(t *testing.T) {
	s := newStory(t, 2, func(r *Rules) { r.MaxSession = 2 * time.Minute })
	browser, payer, next := s.insider(), s.insider(), s.waiter()
	s.elapse(115*time.Second, browser, payer, next)
	payer.amend(Extend, 15*time.Minute)
	s.room.Touch(s.now, browser.id())
	s.elapse(6 * time.Second)
	next.enters()
	browser.waitsAt(1)

	s.elapse(14 * time.Minute)
	s.restart()
	payer.enters()
	s.elapse(time.Minute)
	s.wantCounts(0, 0, 0)
}

func TestLoweredMaxSessionVoidsTheTicket(t *testing.T) {
	s := newStory(t, 1)
	insider, next := s.insider(), s.waiter()
	saved := insider.copy()
	s.elapse(time.Minute, next)
	s.configure(func(r *Rules) { r.MaxSession = time.Minute })
	insider.waitsAt(1)
	next.enters()
	s.configure(func(r *Rules) { r.MaxSession = 0 })
	s.elapse(time.Second)
	saved.waitsAt(1)
}

func TestExtendKeepsAnIdleSeatButNotMoreThanTheCookielessOnes(t *testing.T) {
	s := newStory(t, 5, shortIdle, func(r *Rules) { r.CookielessSeats = 1 })
	payer := s.insider()
	payer.amend(Extend, 15*time.Minute)
	payer.amend(Extend, time.Minute)
	for range 3 {
		s.visitor().amend(Extend, 15*time.Minute)
	}
	s.elapse(14 * time.Minute)
	s.wantCounts(2, 0, 0)
	s.elapse(61 * time.Second)
	s.wantCounts(0, 0, 0)
}

func TestRevokedTicketsAreNewcomers(t *testing.T) {
	s := newStory(t, 1)
	insider, line := s.insider(), s.waiters(4)
	must(s.room.RemoveWaiters(s.now, []ID{line[2].id()}, true))
	must(s.room.RemoveSeats(s.now, []ID{insider.id()}, true))
	must(s.room.RemoveSeats(s.now, []ID{line[0].id()}, true)) // who is called by now
	insider.waitsAt(2)
	line[2].waitsAt(3)
	line[0].waitsAt(4)
	line[1].enters()
}
