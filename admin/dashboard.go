package admin

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/export"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

func init() { caddy.RegisterModule(dashboard{}) }

//go:embed web
var webFiles embed.FS

// Not the system's table of types, which on some Windows machines calls a script text/plain.
var webTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

var sameOriginOnly = http.NewCrossOriginProtection()

// dashboard serves the control room at /, and the admin API's routes at /rooms.
// It is an HTTP handler because Caddy's admin port refuses browsers.
type dashboard struct {
	access
}

func (dashboard) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.waiting_room_dashboard", New: func() caddy.Module { return new(dashboard) }}
}

func (d *dashboard) Provision(ctx caddy.Context) error {
	if d.InsecureNoAuth {
		ctx.Logger().Warn("insecure_no_auth: every program on this machine can steer the rooms through the dashboard")
	}
	return d.check()
}

func (d *dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request, _ caddyhttp.Handler) error {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	err := d.serve(w, r)
	refusal, ok := errors.AsType[caddy.APIError](err)
	if !ok {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refusal.HTTPStatus)
	return json.NewEncoder(w).Encode(map[string]string{"error": refusal.Error()})
}

func (d *dashboard) serve(w http.ResponseWriter, r *http.Request) error {
	user, editor, err := d.identify(r)
	if err != nil {
		return err
	}
	writes := r.Method != http.MethodGet && r.Method != http.MethodHead
	if writes {
		if !editor {
			return fail(http.StatusForbidden, "%.100q may look, but is not among the editors", user)
		}
		if err := sameOriginOnly.Check(r); err != nil {
			return fail(http.StatusForbidden, "changes must come from the dashboard's own origin: %w", err)
		}
	}

	c := &call{w: w, r: r, rooms: activeRooms(), by: user + ", dashboard"}
	switch relative := strings.TrimPrefix(r.URL.Path, "/"); {
	case relative == "rooms" || strings.HasPrefix(relative, "rooms/"):
		return c.serve(relative)
	case writes:
		return fail(http.StatusMethodNotAllowed, "%s is not allowed here: want GET", r.Method)
	case relative == "session":
		return c.reply(map[string]any{"user": user, "editor": editor, "form": settings.Form(), "document_rows": export.MaxDocumentRows})
	default:
		return serveFile(w, r, relative)
	}
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) error {
	if name == "" {
		// Under handle_path /control*, the relative URLs need the slash of /control/.
		original, _ := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
		if asked := original.URL.EscapedPath(); !strings.HasSuffix(asked, "/") {
			w.Header().Set("Location", "./"+path.Base(asked)+"/")
			w.WriteHeader(http.StatusFound)
			return nil
		}
		name = "index.html"
	}
	content, err := fs.ReadFile(webFiles, "web/"+name)
	if err != nil {
		return fail(http.StatusNotFound, "nothing at %.200q: the dashboard is at /, so under another path it needs handle_path", r.URL.Path)
	}
	w.Header().Set("Content-Type", webTypes[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content) // a browser that has gone is no error
	return nil
}

var (
	_ caddy.Provisioner           = (*dashboard)(nil)
	_ caddyhttp.MiddlewareHandler = (*dashboard)(nil)
)
