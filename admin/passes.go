package admin

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

const maxLinkLength = 500

type passesRequest struct {
	Count int    `json:"count"`
	TTL   string `json:"ttl,omitempty"`
	// URL, if given, is the page to make links to.
	URL string `json:"url,omitempty"`
}

type passesReply struct {
	Passes    []string  `json:"passes"`
	Links     []string  `json:"links,omitempty"`
	ExpiresAt time.Time `json:"expires_at"`
	Warning   string    `json:"warning,omitempty"`
}

func makePasses(c *call) error {
	body := passesRequest{Count: 1}
	if err := c.readBody(&body, `{"count":100,"ttl":"24h"}`); err != nil {
		return err
	}
	life, err := caddy.ParseDuration(cmp.Or(body.TTL, "24h"))
	if err != nil {
		return fail(http.StatusBadRequest, "ttl %.100q: want a duration with its unit, such as 24h or 7d", body.TTL)
	}
	page, _ := url.Parse(body.URL) // IsWebURL refuses what does not parse
	if body.URL != "" && (!settings.IsWebURL(body.URL) || len(body.URL) > maxLinkLength || page.Query().Has(room.PassParameter)) {
		return fail(http.StatusBadRequest, "url %.100q: want a page in the room, such as https://shop.example.com/sale, with no pass and at most %d characters", body.URL, maxLinkLength)
	}

	var reply passesReply
	if reply.Passes, reply.ExpiresAt, err = c.room.MakePasses(c.by, body.Count, life); err != nil {
		return err
	}
	if status, err := c.room.Status(); err == nil && reply.ExpiresAt.Before(status.OpensAt) {
		reply.Warning = "these passes expire before opens_at; give a longer ttl"
	}
	if body.URL != "" {
		query := strings.TrimPrefix(page.RawQuery+"&", "&") + room.PassParameter + "="
		for _, pass := range reply.Passes {
			page.RawQuery = query + pass
			reply.Links = append(reply.Links, page.String())
		}
	}
	return c.reply(reply)
}
