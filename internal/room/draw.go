package room

import (
	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// isInDraw reports whether the tables may need the ticket's lot, which costs a hash.
func (s *state) isInDraw(who *credentials) bool {
	if who.ticket.Claim.Standing == admission.Drawn {
		return true
	}
	return who.hasTicket && s.OpensAt != 0 && s.IsEarly(s.now())
}

func (s *state) lotOf(request *admission.Request) admission.Time {
	switch {
	case s.record.Sale.SentBack[request.Address.Group()] > s.now():
		return admission.Lot(tuning.Lots - 1)
	case ticket.IsAccount(request.Claim.ID):
		return s.signer.AccountLot(request.Claim.ID, s.OpensAt)
	}
	return s.signer.Lot(&request.Claim)
}
