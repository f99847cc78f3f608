package serve

import (
	"fmt"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/routes"
)

func matchAny(sets caddyhttp.MatcherSets, r *http.Request) (bool, error) {
	if len(sets) == 0 { // to Caddy, no matchers match everything
		return false, nil
	}
	return sets.AnyMatchWithError(r)
}

// matches takes a matcher that fails for one that does not match, where a visitor must not lose the page over it.
func matches(sets caddyhttp.MatcherSets, r *http.Request) bool {
	matched, err := matchAny(sets, r)
	return matched && err == nil
}

// Describe puts the handler's matchers into words, for the dashboard. The match is its route's.
func (h *Handler) Describe(match string) room.Placement {
	placement := room.Placement{
		Match:  match,
		Bypass: routes.DescribeEach(h.Bypass),
		Leave:  routes.DescribeEach(h.Stays.Leave),
		Extend: []string{},
		Pages:  []room.PageRule{},
	}
	for _, rule := range h.Stays.Extend {
		placement.Extend = append(placement.Extend, fmt.Sprint(routes.DescribeAny(rule.Match), " → ", rule.Keep))
	}
	for _, choice := range h.Pages.choices {
		placement.Pages = append(placement.Pages, room.PageRule{Match: routes.DescribeAny(choice.match), Page: choice.name})
	}
	return placement
}
