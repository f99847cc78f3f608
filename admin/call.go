package admin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

const maxBody = 1 << 20

// call is one request to the API.
type call struct {
	w     http.ResponseWriter
	r     *http.Request
	rooms []*room.Room
	// by is who makes it, for the log.
	by string

	room  *room.Room
	id    string
	query url.Values
}

// fail makes an error that Caddy sends as {"error":"…"}, which it does only for an unwrapped value.
func fail(status int, format string, args ...any) error {
	return caddy.APIError{HTTPStatus: status, Err: fmt.Errorf(format, args...)}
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
func (c *call) readQuery(known []string) (err error) {
	// Go refuses a bare semicolon, which people type in separator=;
	if c.query, err = url.ParseQuery(strings.ReplaceAll(c.r.URL.RawQuery, ";", "%3B")); err != nil {
		return fail(http.StatusBadRequest, "bad query: %w", err)
	}
	for name := range c.query {
		if !slices.Contains(known, name) {
			return fail(http.StatusBadRequest, "unknown parameter %.100q: this route takes %v", name, known)
		}
	}
	return nil
}

// readBody reads one JSON object, whatever the Content-Type: curl -d sends that of a form.
func (c *call) readBody(into any, example string) error {
	raw, err := io.ReadAll(io.LimitReader(c.r.Body, maxBody+1))
	if err != nil {
		return fail(http.StatusBadRequest, "reading the body: %w", err)
	}
	if len(raw) > maxBody {
		return fail(http.StatusBadRequest, "the body is over 1 MB")
	}
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if !bytes.HasPrefix(raw, []byte("{")) {
		err = errors.New("it is no JSON object in UTF-8")
	} else if err = decoder.Decode(into); err == nil && decoder.InputOffset() < int64(len(raw)) {
		err = errors.New("there is more after the object")
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s has a %s", mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return fail(http.StatusBadRequest, "bad body: %w; want one such as %s", err, example)
	}
	return nil
}

func (c *call) reply(body any) error {
	c.w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(c.w).Encode(body)
}
