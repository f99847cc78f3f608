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
	ttl, err := caddy.ParseDuration(cmp.Or(body.TTL, "24h"))
	if err != nil {
		return fail(http.StatusBadRequest, "ttl %.100q: want a duration with its unit, such as 24h or 7d", body.TTL)
	}
	page, err := parseLinkTarget(body.URL)
	if err != nil {
		return err
	}

	var reply passesReply
	if reply.Passes, reply.ExpiresAt, err = c.room.MakePasses(c.by, body.Count, ttl); err != nil {
		return err
	}
	status, err := c.room.Status()
	if err == nil && reply.ExpiresAt.Before(status.OpensAt) {
		reply.Warning = "these passes expire before opens_at; give a longer ttl"
	}
	if page != nil {
		query := strings.TrimPrefix(page.RawQuery+"&", "&") + room.PassParameter + "="
		for _, pass := range reply.Passes {
			page.RawQuery = query + pass
			reply.Links = append(reply.Links, page.String())
		}
	}
	return c.reply(reply)
}

// parseLinkTarget checks the page that the links lead to. It returns nil if none is given.
func parseLinkTarget(address string) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	page, _ := url.Parse(address) // IsWebURL refuses what does not parse
	if !settings.IsWebURL(address) || len(address) > maxLinkLength || page.Query().Has(room.PassParameter) {
		return nil, fail(http.StatusBadRequest, "url %.100q: want a page in the room, "+
			"such as https://shop.example.com/sale, with no pass and at most %d characters", address, maxLinkLength)
	}
	return page, nil
}
