package serve

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// cookie returns the Set-Cookie value for a ticket.
func (h *Handler) cookie(req request, name, ticket string) string {
	cookie := http.Cookie{
		Name: name, Value: ticket,
		Path: "/", MaxAge: int(settings.CookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if req.isHTTPS() {
		// A payment provider's POST back to the site must carry the ticket.
		cookie.Secure, cookie.SameSite = true, http.SameSiteNoneMode
	}
	// A browser drops a cookie for a domain it is not on, or a __Host- one for any, and would wait for ever.
	mayHaveDomain := h.CookieDomain != "" && !strings.HasPrefix(name, "__Host-")
	if mayHaveDomain && isWithin(hostName(req.Request), h.CookieDomain) {
		cookie.Domain = h.CookieDomain
	}
	return cookie.String()
}

func isWithin(host, domain string) bool {
	return strings.HasSuffix(strings.ToLower("."+host), strings.ToLower("."+strings.TrimPrefix(domain, ".")))
}

// CheckCookieDomain checks the option cookie_domain.
func CheckCookieDomain(domain string) error {
	if domain == "" || (&http.Cookie{Name: "name", Domain: domain}).Valid() != nil {
		return fmt.Errorf("cookie_domain %.100q: want a domain such as example.com, with no scheme, port or *", domain)
	}
	bare := strings.ToLower(strings.TrimPrefix(domain, "."))
	suffix, official := publicsuffix.PublicSuffix(bare)
	if official && suffix == bare {
		return fmt.Errorf("cookie_domain %q: want a domain of your own, such as example.%s; "+
			"browsers refuse cookies for this one", domain, bare)
	}
	return nil
}
