package waitingroom

import (
	"fmt"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// extendRule keeps the seat of the requests that match.
type extendRule struct {
	Match caddyhttp.RawMatcherSets `json:"match,omitempty" caddy:"namespace=http.matchers"`
	// From 1s to 1h.
	Duration caddy.Duration `json:"duration,omitempty"`
}

// stayRules are the options leave and extend of one use.
type stayRules struct {
	leave  caddyhttp.MatcherSets
	extend []extension
}

type extension struct {
	match caddyhttp.MatcherSets
	keep  time.Duration
}

func checkKeep(text string, keep time.Duration) error {
	if keep < time.Second || keep > admission.MaxKeep {
		return fmt.Errorf("extend %.100q: want a duration with its unit, from 1s to 1h", text)
	}
	return nil
}

func (s *stayRules) provision(ctx caddy.Context, options *useOptions) (err error) {
	if s.leave, err = loadMatchers(ctx, options, "Leave"); err != nil {
		return fmt.Errorf("leave: %w", err)
	}
	for i := range options.Extend {
		rule := &options.Extend[i]
		keep := time.Duration(rule.Duration)
		if len(rule.Match) == 0 {
			return fmt.Errorf(`extend rule %d has no match: want one such as [{"path":["/pay*"]}]`, i+1)
		}
		if err := checkKeep(keep.String(), keep); err != nil {
			return err
		}
		match, err := loadMatchers(ctx, rule, "Match")
		if err != nil {
			return fmt.Errorf("extend rule %d: %w", i+1, err)
		}
		s.extend = append(s.extend, extension{match, keep})
	}
	return nil
}

// apply extends before the backend is asked, which may take longer than the seat has left.
func (s *stayRules) apply(v *visit) {
	v.leaves = v.leaves || matches(s.leave, v.req.Request)
	var longest time.Duration
	for _, rule := range s.extend {
		if rule.keep > longest && matches(rule.match, v.req.Request) {
			longest = rule.keep
		}
	}
	if longest > 0 {
		v.amend(admission.Extend, longest)
	}
}
