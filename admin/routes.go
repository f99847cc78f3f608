package admin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// call is one request to the API, with the parts of its path looked up.
type call struct {
	w     http.ResponseWriter
	query url.Values
	rooms []*room.Room
	room  *room.Room
	id    string
}

type route struct {
	method, path string
	parameters   []string
	serve        func(*call) error
}

var paging = []string{"offset", "limit"}

// The routes are matched here because http.ServeMux answers 404 and 405 in plain text.
var routes = []route{
	{http.MethodGet, "rooms", nil, listRooms},
	{http.MethodGet, "rooms/{room}", nil, showStatus},
	{http.MethodGet, "rooms/{room}/inside", paging, func(c *call) error { return listTable(c, c.room.Inside) }},
	{http.MethodGet, "rooms/{room}/queue", paging, func(c *call) error { return listTable(c, c.room.Queue) }},
	{http.MethodDelete, "rooms/{room}/inside/{id}", nil, func(c *call) error { return removeRow(c, c.room.RemoveInside) }},
	{http.MethodDelete, "rooms/{room}/queue/{id}", nil, func(c *call) error { return removeRow(c, c.room.RemoveQueued) }},
}

func serve(w http.ResponseWriter, r *http.Request, path string, rooms []*room.Room) error {
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	var allowed []string
	for _, route := range routes {
		if !route.matches(segments) {
			continue
		}
		if r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet) {
			allowed = append(allowed, route.method)
			continue
		}
		c := &call{w: w, rooms: rooms}
		if err := c.readPath(segments); err != nil {
			return err
		}
		if err := c.readQuery(r.URL.RawQuery, route.parameters); err != nil {
			return err
		}
		w.Header().Set("Cache-Control", "no-store")
		return route.serve(c)
	}
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return fail(http.StatusMethodNotAllowed, "%s is not allowed here: want %s", r.Method, strings.Join(allowed, " or "))
	}
	return fail(http.StatusNotFound, "no route %.200q: want rooms, rooms/{room}, rooms/{room}/inside or rooms/{room}/queue", path)
}

func (r *route) matches(segments []string) bool {
	return slices.EqualFunc(strings.Split(r.path, "/"), segments, func(pattern, segment string) bool {
		return pattern == segment || strings.HasPrefix(pattern, "{")
	})
}

func (c *call) readPath(segments []string) error {
	if len(segments) > 3 {
		c.id = segments[3]
	}
	if len(segments) == 1 {
		return nil
	}
	var names []string
	for _, candidate := range c.rooms {
		if candidate.Name() == segments[1] {
			c.room = candidate
			return nil
		}
		names = append(names, candidate.Name())
	}
	return fail(http.StatusNotFound, "no room %.100q: the rooms are %v", segments[1], names)
}

// readQuery refuses what it does not know: a filter that was silently ignored would mislead.
func (c *call) readQuery(raw string, known []string) (err error) {
	if c.query, err = url.ParseQuery(raw); err != nil {
		return fail(http.StatusBadRequest, "bad query: %w", err)
	}
	for name := range c.query {
		if !slices.Contains(known, name) {
			return fail(http.StatusBadRequest, "unknown parameter %.100q: this route takes %v", name, known)
		}
	}
	return nil
}

// fail makes an error that Caddy sends as {"error":"…"}, which it does only for an unwrapped value.
func fail(status int, format string, args ...any) error {
	return caddy.APIError{HTTPStatus: status, Err: fmt.Errorf(format, args...)}
}

func (c *call) reply(body any) error {
	c.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(c.w).Encode(body)
}

func listRooms(c *call) error {
	statuses := make([]room.Status, len(c.rooms))
	for i, each := range c.rooms {
		var err error
		if statuses[i], err = each.Status(); err != nil {
			return err
		}
	}
	return c.reply(map[string]any{"rooms": statuses})
}

func showStatus(c *call) error {
	status, err := c.room.Status()
	if err != nil {
		return err
	}
	return c.reply(status)
}

func removeRow(c *call, remove func(table.ID) (bool, error)) error {
	id, err := table.ParseID(c.id)
	if err != nil {
		return fail(http.StatusNotFound, "no such row: %w", err)
	}
	removed, err := remove(id)
	if err != nil {
		return err
	}
	if !removed {
		return fail(http.StatusNotFound, "no row %s in this table", id)
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}
