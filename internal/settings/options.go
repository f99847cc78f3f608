// Package settings is the one table of room options: their names, defaults, ranges
// and liveness. The Caddyfile, the JSON config and the API all go through it.
package settings

import (
	"cmp"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// Mode says what a room does with visitors.
type Mode string

// The modes.
const (
	Off     Mode = "off"
	Monitor Mode = "monitor"
	Active  Mode = "active"
)

// Settings are a room's options, checked and with the defaults filled in.
type Settings struct {
	admission.Rules
	Mode         Mode
	Bind         ticket.Bind
	Message      string
	BacklogAlert int
	VerifiedBots bool
	// MonitorKey holds placeholders that are filled in per request.
	MonitorKey string
	// AlertWebhook may still hold placeholders.
	AlertWebhook string
	// BotRanges are ranges, files and URLs. None means the default lists.
	BotRanges []string
	// Secrets may still hold placeholders. None means a generated one.
	Secrets []string
	// CookieName is empty for the default, which depends on the room's name.
	CookieName string
	// Store is a URL that may still hold placeholders, or empty for memory.
	Store       string
	FailsClosed bool
}

// CookieNameOf returns the cookie's name for a room with these settings.
func (s *Settings) CookieNameOf(room string) string { return cmp.Or(s.CookieName, "wr_"+room) }

// CookieLife is how long browsers keep a ticket, and so the limit of any longer duration.
const CookieLife = 24 * time.Hour

// Option is a row of the table.
type Option struct {
	Name string
	// Default is as one would write it in a Caddyfile, or empty for none.
	Default string
	// Live options can be changed while the room runs.
	Live bool
	kind
}

const live, atLoad = true, false

// Options lists every room option, in the order of the manual.
var Options = []Option{
	{"mode", "off", live, word(func(s *Settings) *Mode { return &s.Mode }, []choice[Mode]{{"off", Off}, {"monitor", Monitor}, {"active", Active}}).
		explained("Off does nothing. Monitor only counts visitors. Active holds the line.")},
	{"capacity", "1000", live, count(func(s *Settings) *int { return &s.Capacity }, 1).
		explained("Visitors inside at once. Lowering it throws nobody out.")},
	{"surge", "0", live, count(func(s *Settings) *int { return &s.Surge }, 0).suggesting("300").
		explained("Most new visitors in any minute, even below capacity.")},
	{"admission_rate", "0", live, rate(func(s *Settings) *float64 { return &s.AdmissionRate }).
		explained("Turns given per second.")},
	{"idle_timeout", "5m", live, duration(func(s *Settings) *time.Duration { return &s.IdleTimeout }, time.Minute, 30*time.Minute).
		explained("A seat frees this long after its last request.")},
	{"refresh", "6s", live, duration(func(s *Settings) *time.Duration { return &s.Refresh }, 3*time.Second, time.Minute).
		explained("Time between a waiter's check-ins. Longer is lighter on the server.")},
	{"turn_validity", "90s", live, duration(func(s *Settings) *time.Duration { return &s.TurnValidity }, 7*time.Second, CookieLife).
		explained("Time to take a turn once it has come; at least refresh + 4s.")},
	{"abandon_after", "5m", live, duration(func(s *Settings) *time.Duration { return &s.AbandonAfter }, 7*time.Second, CookieLife).
		explained("A waiter who is silent this long loses the place; at least turn_validity.")},
	{"max_queue", "0", live, count(func(s *Settings) *int { return &s.MaxQueue }, 0).
		explained("Past this many waiters, newcomers are asked to come back later.")},
	{"joins_per_ip", "0", live, count(func(s *Settings) *int { return &s.JoinsPerIP }, 0).
		explained("New places that one address may take in a minute.")},
	{"cookieless_seats", "10", live, count(func(s *Settings) *int { return &s.CookielessSeats }, 0).
		explained("Full-length seats per address whose cookie has not come back yet.")},
	{"bind", "address", live, word(func(s *Settings) *ticket.Bind { return &s.Bind }, []choice[ticket.Bind]{
		{"address", ticket.BindAddress}, {"network", ticket.BindNetwork}, {"browser", ticket.BindBrowser}, {"none", ticket.BindNone},
	}).
		explained("What a ticket is tied to. With browser, phones keep their place when they change network.")},
	{"recovery", "60s", live, duration(func(s *Settings) *time.Duration { return &s.Recovery }, 0, CookieLife).
		explained("Hold on admissions after a restart, while tickets rebuild the room.")},
	{"max_session", "0s", live, duration(func(s *Settings) *time.Duration { return &s.MaxSession }, 0, CookieLife).
		explained("The longest stay, however active. 0s is no limit.")},
	{"opens_at", "", live, moment(func(s *Settings) *admission.Time { return &s.OpensAt }).
		explained("Nobody enters before it, and those who come early are put in order by a draw.")},
	{"queue_opens_at", "", live, moment(func(s *Settings) *admission.Time { return &s.QueueOpensAt }).
		explained("Until then, the room works as if opens_at were not set. Empty is at once.")},
	{"message", "", live, plainText(func(s *Settings) *string { return &s.Message }, 500).
		explained("Shown to those who wait.")},
	{"backlog_alert", "0", live, count(func(s *Settings) *int { return &s.BacklogAlert }, 0).
		explained("The number waiting at which the alert fires.")},
	{"verified_bots", "on", live, word(func(s *Settings) *bool { return &s.VerifiedBots }, []choice[bool]{{"on", true}, {"off", false}}).
		explained("Whether search engines' crawlers pass uncounted.")},
	{"bot_ranges", "", atLoad, list(func(s *Settings) *[]string { return &s.BotRanges }, "address ranges, files of them, or http(s) URLs")},
	{"monitor_key", "", atLoad, placeholder(func(s *Settings) *string { return &s.MonitorKey })},
	{"alert_webhook", "", atLoad, webhook(func(s *Settings) *string { return &s.AlertWebhook })},
	{"secret", "", atLoad, secrets(func(s *Settings) *[]string { return &s.Secrets })},
	{"cookie_name", "", atLoad, cookieName(func(s *Settings) *string { return &s.CookieName })},
	{"store", "", atLoad, storeURL(func(s *Settings) *string { return &s.Store })},
	{"on_store_error", "open", atLoad, word(func(s *Settings) *bool { return &s.FailsClosed }, []choice[bool]{{"open", false}, {"closed", true}})},
}

// Lookup finds an option by name.
func Lookup(name string) (Option, bool) {
	for _, option := range Options {
		if option.Name == name {
			return option, true
		}
	}
	return Option{}, false
}

// Names lists the options' names.
func Names() []string {
	names := make([]string, len(Options))
	for i, option := range Options {
		names[i] = option.Name
	}
	return names
}

// checkTogether holds the rules that span two options.
func (s *Settings) checkTogether() error {
	if s.TurnValidity < s.Round() {
		return tooShort("turn_validity", s.TurnValidity, "refresh", s.Round(), "refresh + 4s")
	}
	if s.AbandonAfter < s.TurnValidity {
		return tooShort("abandon_after", s.AbandonAfter, "turn_validity", s.TurnValidity, "turn_validity")
	}
	if s.OpensAt != 0 && s.QueueOpensAt > s.OpensAt {
		return &ClashError{[2]string{"queue_opens_at", "opens_at"}, "queue_opens_at is later than opens_at: want it earlier, or left out"}
	}
	if s.Store != "" && len(s.Secrets) == 0 {
		return &ClashError{[2]string{"store", "secret"}, "store needs a secret, the same on every node: add `secret {env.WAITING_ROOM_SECRET}`, with " + WantSecret}
	}
	return nil
}
