// Package waitingroom is a virtual waiting room for Caddy: it lets a set number
// of visitors in, and holds the rest in a fair line.
//
// Importing it registers the waiting_room directive, the HTTP handler, the app
// that owns the rooms, and their admin API. It is configured through Caddy, as
// docs/configuration.md describes, and has no Go API.
package waitingroom

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	_ "github.com/caddywaitingroom/caddy-waitingroom/admin" // so that one --with gives everything
	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

func init() { caddy.RegisterModule(handler{}) }

// handler is one use of a room.
type handler struct {
	useOptions
	// roomOptions stand beside the others in JSON. They are empty if another use gives them.
	roomOptions settings.Given

	app    *app
	room   *room.Room
	bypass caddyhttp.MatcherSets
}

func (handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.waiting_room", New: func() caddy.Module { return new(handler) }}
}

// Provision checks the config, and changes nothing that is running.
func (h *handler) Provision(ctx caddy.Context) error {
	if err := h.check(); err != nil {
		return err
	}
	matchers, err := ctx.LoadModule(&h.useOptions, "Bypass")
	if err == nil {
		err = h.bypass.FromInterface(matchers)
	}
	if err != nil {
		return fmt.Errorf("bypass: %w", err)
	}

	loaded, err := ctx.App(appName)
	if err != nil {
		return err
	}
	h.app = loaded.(*app)
	h.room, err = h.app.declare(ctx, cmp.Or(h.Name, defaultRoom), h.roomOptions)
	if err != nil && h.DeclaredAt != "" {
		return fmt.Errorf("%w, at %s", err, h.DeclaredAt)
	}
	return err
}

// ServeHTTP passes the request on, or answers it for the room.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	req := requestOf(r)
	if req.hasPassed(h.room) {
		return next.ServeHTTP(w, r)
	}
	if bypassed, err := h.bypasses(r); err != nil {
		return err
	} else if bypassed {
		req.record(h.room, statusBypassed, admission.ID{})
		return next.ServeHTTP(w, r)
	}

	visitor := req.visitor()
	decision := h.room.Visit(visitor)
	if !decision.Off && !decision.HadTicket {
		h.app.warnOfUntrustedProxy(req)
	}
	visit := req.record(h.room, statusOf(&decision), decision.Claim.ID)
	cookie := h.cookie(req, &decision)
	if decision.Outcome != admission.Admitted || visitor.Purpose == admission.Poll {
		return h.answer(w, r, visitor.Purpose, &decision, cookie)
	}
	if decision.Off {
		return next.ServeHTTP(w, r)
	}

	visit.keeper.Start(h.room, decision.Claim.ID)
	defer visit.keeper.Stop()
	if cookie == "" {
		return next.ServeHTTP(w, r)
	}
	ticketed := newTicketWriter(w, cookie)
	// After an error, Caddy writes the response itself and not through the wrapper.
	defer ticketed.attach()
	return next.ServeHTTP(ticketed, r)
}

func (h *handler) bypasses(r *http.Request) (bool, error) {
	if isPreflight(r) {
		return true, nil
	}
	if len(h.bypass) == 0 { // to Caddy, no matchers match everything
		return false, nil
	}
	return h.bypass.AnyMatchWithError(r)
}

var (
	_ caddy.Provisioner           = (*handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*handler)(nil)
)
