package waitingroom

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

// findUses describes where each room stands in the routes, for the dashboard.
// A handler is not told its own matcher, so the routes are walked from the top.
func findUses(ctx caddy.Context) map[*room.Room][]room.Use {
	uses := map[*room.Room][]room.Use{}
	var walk func(routes caddyhttp.RouteList, within []string)
	walk = func(routes caddyhttp.RouteList, within []string) {
		for _, route := range routes {
			conditions := slices.Clone(within)
			if len(route.MatcherSets) > 0 {
				conditions = append(conditions, strings.Join(describeSets(route.MatcherSets), " or "))
			}
			for _, next := range route.Handlers {
				switch next := next.(type) {
				case *caddyhttp.Subroute:
					walk(next.Routes, conditions)
				case *handler:
					uses[next.room] = append(uses[next.room], next.describe(strings.Join(conditions, ", ")))
				}
			}
		}
	}
	loaded, _ := ctx.AppIfConfigured("http") // an error means no routes
	if httpApp, ok := loaded.(*caddyhttp.App); ok {
		for _, name := range slices.Sorted(maps.Keys(httpApp.Servers)) {
			server := httpApp.Servers[name]
			walk(server.Routes, []string{"on " + strings.Join(server.Listen, " ")})
			if server.Errors != nil {
				walk(server.Errors.Routes, []string{"in handle_errors"})
			}
			for _, name := range slices.Sorted(maps.Keys(server.NamedRoutes)) {
				walk(caddyhttp.RouteList{*server.NamedRoutes[name]}, []string{"in the named route " + name})
			}
		}
	}
	return uses
}

func (h *handler) describe(match string) room.Use {
	use := room.Use{Match: match, Bypass: describeSets(h.bypass), Leave: describeSets(h.stays.leave), Extend: []string{}, Pages: []room.PageRule{}}
	for _, rule := range h.stays.extend {
		use.Extend = append(use.Extend, fmt.Sprint(strings.Join(describeSets(rule.match), " or "), " → ", rule.keep))
	}
	for _, choice := range h.pages.choices {
		use.Pages = append(use.Pages, room.PageRule{Match: strings.Join(describeSets(choice.match), " or "), Page: choice.name})
	}
	return use
}

func describeSets(sets caddyhttp.MatcherSets) []string {
	described := make([]string, len(sets))
	for i, set := range sets {
		var parts []string
		for _, matcher := range set {
			parts = append(parts, describeMatcher(matcher))
		}
		slices.Sort(parts)
		if described[i] = strings.Join(parts, " and "); len(parts) == 0 {
			described[i] = "every request"
		}
	}
	return described
}

// describeMatcher leaves out the values of headers, queries and expressions:
// one that lets its sender past the line is a password, and viewers see this.
func describeMatcher(matcher any) string {
	name := caddy.GetModuleName(matcher)
	var values []string
	switch m := matcher.(type) {
	case *caddyhttp.MatchNot:
		return fmt.Sprintf("not (%s)", strings.Join(describeSets(m.MatcherSets), " or "))
	case *caddyhttp.MatchHost, *caddyhttp.MatchPath, *caddyhttp.MatchMethod:
		raw, _ := json.Marshal(m)
		_ = json.Unmarshal(raw, &values) // each is a list of strings
	case *caddyhttp.MatchPathRE:
		values = []string{m.Pattern}
	case *caddyhttp.MatchRemoteIP:
		values = m.Ranges
	case *caddyhttp.MatchClientIP:
		values = m.Ranges
	case *caddyhttp.MatchHeader:
		values = append(slices.Sorted(maps.Keys(*m)), "…")
	case *caddyhttp.MatchQuery:
		values = append(slices.Sorted(maps.Keys(*m)), "…")
	default:
		values = []string{"…"}
	}
	return name + " " + strings.Join(values, " ")
}
