// Package waitingroom is a virtual waiting room for Caddy: it lets a set number
// of visitors in, and holds the rest in a fair line.
//
// Importing it registers the waiting_room directive, the HTTP handler, the app
// that owns the rooms, and their admin API. It is configured through Caddy, as
// docs/configuration.md describes, and has no Go API.
package waitingroom

import (
	"fmt"
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"

	// These register themselves with Caddy, so that one --with gives everything.
	_ "github.com/caddywaitingroom/caddy-waitingroom/admin"
	_ "github.com/caddywaitingroom/caddy-waitingroom/internal/cli"
	_ "github.com/caddywaitingroom/caddy-waitingroom/internal/dashboard"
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
	stays  stayRules
	pages  pages
}

func (handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.waiting_room", New: func() caddy.Module { return new(handler) }}
}

// Provision checks the config, and changes nothing that is running.
func (h *handler) Provision(ctx caddy.Context) error {
	if err := h.check(); err != nil {
		return err
	}
	loaded, err := ctx.App(appName)
	if err != nil {
		return err
	}
	h.app = loaded.(*app)
	if h.bypass, err = loadMatchers(ctx, &h.useOptions, "Bypass"); err != nil {
		return fmt.Errorf("bypass: %w", err)
	}
	if err := h.stays.provision(ctx, &h.useOptions); err != nil {
		return err
	}
	if err := h.pages.provision(ctx, &h.useOptions, h.app); err != nil {
		return err
	}
	h.room, err = h.app.declare(ctx, &h.useOptions, h.roomOptions)
	return err
}

// ServeHTTP passes the request on, or answers it for the room.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	req := requestOf(r)
	first := req.firstVisit()
	if earlier := first.admissionTo(h.room); earlier != nil {
		return h.passAgain(w, req, earlier, next)
	}
	bypassed, err := matchAny(h.bypass, r)
	if err != nil {
		return err
	}
	v := h.newVisit(req, first)
	if bypassed || isPreflight(r) {
		h.room.CountExempt(room.Bypassed)
		v.outcome, v.uncounted = admission.Admitted, room.Bypassed
		if !bypassed && h.answerPollPreflight(w, r) {
			return nil
		}
		return v.passOn(w, next)
	}
	if h.room.IsOff() && !isPoll(r) {
		v.outcome, v.uncounted = admission.Admitted, room.RoomOff
		return v.passOn(w, next)
	}
	return h.admit(w, v, next)
}

// admit asks the room, and acts on its decision.
func (h *handler) admit(w http.ResponseWriter, v *visit, next caddyhttp.Handler) error {
	req, r := v.req, v.req.Request
	visitor := req.visitor(v.pass)
	decision := h.decide(req, &visitor)
	v.record(&decision)
	if decision.Outcome != admission.Admitted || visitor.Purpose == admission.Poll {
		h.answer(w, r, visitor.Purpose, &decision, v.cookie)
		return nil
	}
	if decision.HadPass && r.Method == http.MethodGet && header(r, "Sec-Fetch-Mode") == "navigate" {
		v.timing = nil
		return v.passOn(w, caddyhttp.HandlerFunc(redirectWithoutPass))
	}
	if decision.Claim.ID != (admission.ID{}) {
		v.keeper.Start(h.room, decision.Claim.ID)
		defer v.keeper.Stop()
	}
	v.stay.Client = visitor.Client
	if visitor.Purpose == admission.Prefetch {
		v.stay.Claim.SeatUntil = 0 // a browser's guess ends no stay, and extends none
	}
	h.stays.apply(v)
	return v.passOn(w, next)
}

// passAgain is for a request that this room has admitted already. Only this use's own rules are new.
func (h *handler) passAgain(w http.ResponseWriter, req request, earlier *visit, next caddyhttp.Handler) error {
	if !earlier.begun {
		h.stays.apply(earlier)
		return next.ServeHTTP(w, req.Request)
	}
	v := h.newVisit(req, earlier)
	v.outcome, v.uncounted, v.stay = earlier.outcome, earlier.uncounted, earlier.stay
	return v.passOn(w, next)
}

func (h *handler) decide(req request, visitor *room.Visitor) room.Decision {
	if h.room.IsBot(visitor) {
		if !req.mayHaveChosenAddress() {
			return h.room.Exempt(room.Bot)
		}
		h.app.proxyWarnings.notStrict(h.app.log)
	}
	decision := h.room.Visit(*visitor)
	if decision.Uncounted == "" && !decision.HadTicket && req.viaUntrustedProxy() {
		h.app.proxyWarnings.notTrusted(h.app.log)
	}
	return decision
}

var (
	_ caddy.Provisioner           = (*handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*handler)(nil)
)
