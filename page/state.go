// Package page renders what a visitor sees while waiting: a body, built in or
// the operator's own, inside a shell that checks in and goes on to the site.
package page

import "time"

// Figure is a number that may be unknown. The zero value is unknown, and is left out of pages and answers.
type Figure struct {
	n     int
	known bool
}

// Known returns the Figure with the value n.
func Known(n int) Figure { return Figure{n, true} }

func ifPositive(n int) Figure { return Figure{n, n > 0} }

// State is what a visitor is told.
type State struct {
	Status, Room string
	// Position is zero for a visitor who has none.
	Position            int
	Waiting, ETASeconds Figure
	RetryAfter          int
	Message             string
	// OpensAt is zero unless the room has yet to open. OpensIn is the time until then by the
	// server's clock, which the countdown uses because the visitor's clock may be wrong.
	OpensAt time.Time
	OpensIn time.Duration
	// Pass is what became of the visitor's priority link: accepted, or why not. It is empty without one.
	Pass string
	// NoTicket says that the request brought no valid cookie.
	NoTicket bool

	// Active is the seats that are taken or reserved.
	Active, Capacity int
	Waited           time.Duration
	// Host is the name that the visitor asked for.
	Host string
}

func (s *State) position() Figure   { return ifPositive(s.Position) }
func (s *State) ahead() Figure      { return Figure{s.Position - 1, s.Position > 0} }
func (s *State) waiting() Figure    { return s.Waiting }
func (s *State) eta() Figure        { return s.ETASeconds }
func (s *State) retryAfter() Figure { return ifPositive(s.RetryAfter) }

func (s *State) opensIn() Figure {
	return Figure{int((s.OpensIn + time.Second - 1) / time.Second), !s.OpensAt.IsZero()}
}

func (s *State) demand() Figure {
	return Figure{(s.Active + s.Waiting.n) * 100 / max(1, s.Capacity), s.Waiting.known && s.Capacity > 0}
}

// progress is the share of the whole wait that is over. Going by time, it needs no record of the first position.
func (s *State) progress() Figure {
	waited := max(0, int(s.Waited.Seconds()))
	return Figure{100 * waited / (waited + s.ETASeconds.n + 1), s.ETASeconds.known}
}
