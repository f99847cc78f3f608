package serve

import (
	"fmt"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

// StayRules are the options leave and extend.
type StayRules struct {
	Leave  caddyhttp.MatcherSets
	Extend []Extension
}

// Extension keeps the seat of the requests that match.
type Extension struct {
	Match caddyhttp.MatcherSets
	Keep  time.Duration
}

// CheckKeep checks the duration of an extend rule, which was written as text.
func CheckKeep(text string, keep time.Duration) error {
	if keep < time.Second || keep > admission.MaxKeep {
		return fmt.Errorf("extend %.100q: want a duration with its unit, from 1s to 1h", text)
	}
	return nil
}

// apply extends before the backend is asked, which may take longer than the seat has left.
// It reports whether the request must be declined, because it is a prefetch that a rule matches.
// The click then makes a request of its own, and that one takes effect.
func (s *StayRules) apply(v *visit) (decline bool) {
	if v.isOnDetour() { // the visitor is only passing through this URL
		return false
	}
	v.leaves = v.leaves || matches(s.Leave, v.req.Request)
	var longest time.Duration
	for _, rule := range s.Extend {
		if rule.Keep > longest && matches(rule.Match, v.req.Request) {
			longest = rule.Keep
		}
	}
	if longest > 0 {
		v.amend(admission.Extend, longest)
	}
	return (v.leaves || longest > 0) && v.isInsidersPrefetch()
}

func (v *visit) isInsidersPrefetch() bool { return v.isPrefetch && v.stay.Claim.SeatUntil != 0 }

// decline answers an insider's prefetch in a way that cannot serve the click.
func (v *visit) decline(w http.ResponseWriter) {
	v.responded = true
	v.answer(w, &room.Decision{Verdict: admission.Verdict{Outcome: admission.Admitted}, HadTicket: true})
}
