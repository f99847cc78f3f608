package waitingroom

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

func loadMatchers(ctx caddy.Context, owner any, field string) (matchers caddyhttp.MatcherSets, err error) {
	loaded, err := ctx.LoadModule(owner, field)
	if err == nil {
		err = matchers.FromInterface(loaded)
	}
	return matchers, err
}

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
