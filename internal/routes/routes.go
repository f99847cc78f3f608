// Package routes reads Caddy's routes from the top, since a handler is told
// neither its own matcher nor what the other handlers are.
package routes

import (
	"maps"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// Visitor is called with a handler, its server, and in words the conditions under which a request reaches it.
type Visitor func(server *caddyhttp.Server, handler caddyhttp.MiddlewareHandler, match string)

// Walk visits every HTTP handler of a provisioned config.
func Walk(ctx caddy.Context, visit Visitor) {
	loaded, _ := ctx.AppIfConfigured("http") // an error means no routes
	httpApp, ok := loaded.(*caddyhttp.App)
	if !ok {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(httpApp.Servers)) {
		server := httpApp.Servers[name]
		visit.walk(server, server.Routes, "on "+strings.Join(server.Listen, " "))
		if server.Errors != nil {
			visit.walk(server, server.Errors.Routes, "in handle_errors")
		}
		for _, name := range slices.Sorted(maps.Keys(server.NamedRoutes)) {
			visit.walk(server, caddyhttp.RouteList{*server.NamedRoutes[name]}, "in the named route "+name)
		}
	}
}

func (visit Visitor) walk(server *caddyhttp.Server, routes caddyhttp.RouteList, within string) {
	for _, route := range routes {
		match := within
		if len(route.MatcherSets) > 0 {
			match += ", " + DescribeAny(route.MatcherSets)
		}
		for _, handler := range route.Handlers {
			if subroute, ok := handler.(*caddyhttp.Subroute); ok {
				visit.walk(server, subroute.Routes, match)
			} else {
				visit(server, handler, match)
			}
		}
	}
}
