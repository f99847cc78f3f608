// Package page renders what a visitor sees while waiting.
package page

import (
	"bytes"
	_ "embed" // xcaddy runs no asset build
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
)

// State is what a visitor is told. Its JSON is the body of the room's other
// answers, and leaves out what has no meaning.
type State struct {
	Status     string `json:"status"`
	Room       string `json:"room"`
	Position   int    `json:"position,omitempty"`
	Ahead      *int   `json:"ahead,omitempty"`
	Waiting    *int   `json:"waiting,omitempty"`
	ETASeconds *int   `json:"eta_seconds,omitempty"`
	RetryAfter int    `json:"retry_after,omitempty"`
	// NoTicket says that the request brought no valid cookie.
	NoTicket bool `json:"no_ticket,omitempty"`
}

var (
	//go:embed page.html
	markup string
	//go:embed shell.js
	script string

	document = template.Must(template.New("page").Funcs(template.FuncMap{"inWords": inWords}).Parse(markup))
)

// Render returns the page for a request with that method and URL.
func Render(state State, method string, asked *url.URL) ([]byte, error) {
	var out bytes.Buffer
	err := document.Execute(&out, map[string]any{
		"State":   state,
		"Method":  method,
		"Unsent":  method != http.MethodGet && method != http.MethodHead,
		"Address": sameAddress(asked),
		"Script":  template.JS(script),
	})
	return out.Bytes(), err
}

// sameAddress returns a reference to the URL that was asked for, without its
// fragment. It is relative, so it is right behind a proxy that strips a prefix,
// and no path such as //other.example can lead off the site.
func sameAddress(asked *url.URL) string {
	if asked.RawQuery != "" || asked.ForceQuery {
		return "?" + asked.RawQuery
	}
	path := asked.EscapedPath()
	return "./" + path[strings.LastIndexByte(path, '/')+1:]
}

// inWords is the same as the function of that name in shell.js.
func inWords(seconds int) string {
	switch minutes := (seconds + 30) / 60; {
	case seconds < 60:
		return "less than a minute"
	case minutes == 1:
		return "about 1 minute"
	case minutes < 120:
		return fmt.Sprintf("about %d minutes", minutes)
	}
	return fmt.Sprintf("about %d hours", (seconds+1800)/3600)
}
