// Package admin adds the waiting rooms' routes to Caddy's admin API, and the waiting-room command.
package admin

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

func init() { caddy.RegisterModule(adminAPI{}) }

// adminAPI serves the rooms' status and tables under /waiting_room/rooms.
type adminAPI struct{}

func (adminAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.waiting_room", New: func() caddy.Module { return new(adminAPI) }}
}

func (adminAPI) Routes() []caddy.AdminRoute {
	const prefix = "/waiting_room/"
	return []caddy.AdminRoute{{
		Pattern: prefix,
		Handler: caddy.AdminHandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
			return serve(w, r, r.URL.Path[len(prefix):], activeRooms())
		}),
	}}
}

// activeRooms is asked per request, because Caddy replaces the admin routes even
// for a config that it then rejects.
func activeRooms() []*room.Room {
	app, _ := caddy.ActiveContext().AppIfConfigured("waiting_room") // an error means no rooms
	if owner, ok := app.(interface{ Rooms() []*room.Room }); ok {
		return owner.Rooms()
	}
	return nil
}

var _ caddy.AdminRouter = adminAPI{}
