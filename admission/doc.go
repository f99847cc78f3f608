// Package admission decides who enters a waiting room and who waits. It knows
// nothing of HTTP or signatures: it takes a [Claim] that someone else has
// verified, and the time as an argument. [Memory.Visit] is the whole decision.
//
// A room has two tables. The seats hold those who are inside, and those who
// are called: a seat is reserved for them until they come for it. The queue
// holds the waiters in order of first contact, unless a draw or a pass has moved
// them up, each present or away according to the last check-in.
//
//	newcomer ──────── a seat is spare ─────────────────────────┐
//	   │ a ticket, no row                                      ▼
//	   └─ ticket returns ─▶ present ─ most senior ─▶ called ─▶ inside ─ idle ─▶ gone
//	                         ▲   │ silent              │ missed
//	                         └─ away ◀─────────────────┘
//	                             └─ silent for longer ─▶ gone
//
// The table decides and the ticket remembers. If an identity has a row, the row
// holds whatever the ticket says. If it has none, a ticket that has not lapsed
// makes the row again. That one rule keeps first contact stateless, and rebuilds
// the room after a crash without a snapshot. It is sound because a seat never
// expires before its ticket does, and because the tickets that led to a seat are
// void once the seat has gone.
//
// docs/admission.md states the promises that follow, and their limits.
package admission
