// Package admin is the operator's side of the waiting rooms: the routes of Caddy's
// admin API, the dashboard that serves the same routes, and the waiting-room command.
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
			return (&call{w: w, r: r, rooms: activeRooms(), by: adminClient(r)}).serve(r.URL.Path[len(prefix):])
		}),
	}}
}

const commandAgent = "caddy waiting-room"

// adminClient says all that is known of who calls: only the remote admin has names.
func adminClient(r *http.Request) string {
	switch {
	case r.TLS != nil && len(r.TLS.PeerCertificates) > 0:
		return r.TLS.PeerCertificates[0].Subject.String() + ", remote admin, from " + r.RemoteAddr
	case r.UserAgent() == commandAgent:
		return "command line, from " + r.RemoteAddr
	}
	return "admin API, from " + r.RemoteAddr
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
