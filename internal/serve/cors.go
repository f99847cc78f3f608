package serve

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// ParseOrigin returns an origin as browsers spell it.
func ParseOrigin(text string) (string, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimSuffix(text, "/")))
	if err != nil || !isOrigin(u) {
		return "", fmt.Errorf("cors_origins %.100q: want exact origins such as https://shop.example.com, "+
			"with no path; browsers allow no * with cookies", text)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return strings.TrimSuffix(u.String(), defaultPort), nil
}

func isOrigin(u *url.URL) bool {
	hasHost := u.Hostname() != "" && !strings.Contains(u.Host, "*")
	return u.Scheme != "" && hasHost && u.String() == u.Scheme+"://"+u.Host
}

// allowOrigin lets a web app on a listed origin read the room's own answer.
// The site's responses are the site's to allow.
func (h *Handler) allowOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin := header(r, "Origin")
	if !slices.Contains(h.CORSOrigins, origin) {
		return false
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Allow-Credentials", "true")
	w.Header().Set("Access-Control-Expose-Headers", "Retry-After, Waiting-Room")
	return true
}

// answerPollPreflight answers for the backend, which knows nothing of the poll header.
func (h *Handler) answerPollPreflight(w http.ResponseWriter, r *http.Request) (answered bool) {
	asked := strings.Join(r.Header["Access-Control-Request-Headers"], ",")
	names := strings.FieldsFunc(strings.ToLower(asked), func(c rune) bool { return c == ',' || c == ' ' })
	if !slices.Contains(names, "waiting-room-poll") || !h.allowOrigin(w, r) {
		return false
	}
	w.Header().Add("Vary", "Origin")
	w.Header().Set("Access-Control-Allow-Headers", asked)
	w.Header().Set("Access-Control-Allow-Methods", header(r, "Access-Control-Request-Method"))
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}
