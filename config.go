package waitingroom

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"golang.org/x/net/publicsuffix"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/crawlers"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

const defaultRoom = "default"

// useOptions belong to one use of the handler, not to its room.
type useOptions struct {
	// The room. Every use of a name, in any site, shares it. Default: "default".
	Name string `json:"name,omitempty"`

	// Requests that the room neither counts nor queues, such as webhooks.
	Bypass caddyhttp.RawMatcherSets `json:"bypass,omitempty" caddy:"namespace=http.matchers"`

	// Requests that end the visitor's stay, if they are answered below 400.
	Leave caddyhttp.RawMatcherSets `json:"leave,omitempty" caddy:"namespace=http.matchers"`

	// Requests that keep the seat for a time without activity, as for a payment step.
	Extend []extendRule `json:"extend,omitempty"`

	// The status of the waiting page, for GET and HEAD: 200, 429 or 503. Default: 429.
	Status int `json:"status,omitempty"`

	// The Domain of the cookie, to share a seat between subdomains. Default: the host alone.
	CookieDomain string `json:"cookie_domain,omitempty"`

	// Waiting pages for some requests. The first rule that matches wins.
	PageRules []pageRule `json:"page_rules,omitempty"`

	// The waiting page for all others: a file, or builtin:<language>. Default: the built-in page in the visitor's language.
	Page string `json:"page,omitempty"`

	// The language for visitors who accept none that is built in. Default: en.
	Language string `json:"language,omitempty"`

	// Origins that may read the room's own answers, with credentials, and send the poll header.
	CORSOrigins []string `json:"cors_origins,omitempty"`

	// The Caddyfile lines, by option, to cite in errors that show only at load. The adapter sets it.
	DeclaredAt map[string]string `json:"declared_at,omitempty"`
}

// jsonOnly are the fields of useOptions that are no option of a Caddyfile's block.
var jsonOnly = []string{"name", "page_rules", "declared_at"}

func (o *useOptions) cite(option string, err error) error {
	if line := o.DeclaredAt[option]; line != "" {
		return fmt.Errorf("%w, at %s", err, line)
	}
	return err
}

// resolve reads in what the room options refer to, which only the server itself can do.
func (o *useOptions) resolve(given settings.Given) (config room.Config, err error) {
	resolved, err := given.Resolve()
	if err != nil {
		return config, err
	}
	config.Given = given
	if config.Secrets, err = fillInSecrets(resolved.Secrets); err != nil {
		return config, o.cite("secret", err)
	}
	if config.AlertWebhook, err = fillInWebhook(resolved.AlertWebhook); err != nil {
		return config, o.cite("alert_webhook", err)
	}
	if config.Store, err = fillInStore(resolved.Store); err != nil {
		return config, o.cite("store", err)
	}
	if config.Bots, err = crawlers.Resolve(resolved.BotRanges); err != nil {
		return config, o.cite("bot_ranges", err)
	}
	return config, nil
}

func unknownOption(name string) error {
	known := slices.Concat(settings.Names(), slices.Sorted(maps.Keys(useOptionParsers)))
	return fmt.Errorf("unknown option %.100q: want %s", name, settings.OneOf(known))
}

// check also puts the origins in their usual spelling.
func (o *useOptions) check() (err error) {
	for i, origin := range o.CORSOrigins {
		if o.CORSOrigins[i], err = parseOrigin(origin); err != nil {
			return err
		}
	}
	if o.Name != "" {
		if err := checkName(o.Name); err != nil {
			return err
		}
	}
	if o.Status != 0 {
		if err := checkStatus(fmt.Sprint(o.Status)); err != nil {
			return err
		}
	}
	if o.CookieDomain != "" {
		return checkCookieDomain(o.CookieDomain)
	}
	return nil
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("room name %.100q: want up to 100 letters, digits, - and _ (a matcher begins with / or @)", name)
	}
	return nil
}

func checkStatus(status string) error {
	if allowed := []string{"200", "429", "503"}; !slices.Contains(allowed, status) {
		return fmt.Errorf("status %.100q: want %s", status, settings.OneOf(allowed))
	}
	return nil
}

func checkCookieDomain(domain string) error {
	if domain == "" || (&http.Cookie{Name: "name", Domain: domain}).Valid() != nil {
		return fmt.Errorf("cookie_domain %.100q: want a domain such as example.com, with no scheme, port or *", domain)
	}
	bare := strings.ToLower(strings.TrimPrefix(domain, "."))
	if suffix, official := publicsuffix.PublicSuffix(bare); official && suffix == bare {
		return fmt.Errorf("cookie_domain %q: want a domain of your own, such as example.%s; browsers refuse cookies for this one", domain, bare)
	}
	return nil
}

// UnmarshalJSON sends the room options through the option table, and the rest to useOptions.
func (h *handler) UnmarshalJSON(raw []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		return err
	}
	h.roomOptions = settings.Given{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if option, ok := settings.Lookup(name); ok {
			if err := h.roomOptions.SetJSON(option, fields[name]); err != nil {
				return err
			}
			delete(fields, name)
		} else if useOptionParsers[name] == nil && !slices.Contains(jsonOnly, name) {
			return unknownOption(name)
		}
	}
	rest, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return caddy.StrictUnmarshalJSON(rest, &h.useOptions)
}

// MarshalJSON reverses UnmarshalJSON.
func (h *handler) MarshalJSON() ([]byte, error) {
	own, err := json.Marshal(h.useOptions)
	if err != nil {
		return nil, err
	}
	fields := h.roomOptions.JSON()
	if err := json.Unmarshal(own, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
