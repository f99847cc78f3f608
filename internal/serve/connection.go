package serve

import (
	"math"
	"net/http"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/connections"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

// budgetConnection has a waiter's connection closed after the answer, if it is past the budget.
func (v *visit) budgetConnection(out http.Header, decision *room.Decision) {
	if decision.Outcome == admission.Admitted || v.req.viaTrustedProxy() { // whose connections all visitors share
		return
	}
	// A handler cannot close an HTTP/3 connection. So waiters are not offered one, and those who have one are sent to TCP.
	delete(out, "Alt-Svc")
	if v.req.ProtoMajor == 3 {
		setHeaders(out, "Alt-Svc", "clear")
		return
	}
	connection := connections.Of(v.req.Request)
	if connection != nil && !connection.Keep(time.Now(), rankOf(decision), v.handler.Room.ConnectionBudget()) {
		setHeaders(out, "Connection", "close") // on HTTP/2, net/http sends GOAWAY for it
	}
}

// rankOf is the position by which a visitor's connection is kept.
func rankOf(decision *room.Decision) int {
	switch {
	case decision.Claim.Issued == 0: // the visitor was given no place
		return math.MaxInt
	case !decision.Claim.HadRow: // a first contact, whose page checks in at once
		return 0
	}
	return decision.Position
}
