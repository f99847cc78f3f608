// Package page renders what a visitor sees while waiting: a body, built in or
// the operator's own, inside a shell that checks in and goes on to the site.
package page

import "time"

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
	Message    string `json:"message,omitempty"`
	// OpensIn is seconds by the server's clock, which a countdown must go by.
	OpensAt time.Time `json:"opens_at,omitzero"`
	OpensIn float64   `json:"opens_in,omitempty"`
	// Pass is what became of the visitor's pass: accepted, or why not.
	Pass string `json:"pass,omitempty"`
	// NoTicket says that the request brought no valid cookie.
	NoTicket bool `json:"no_ticket,omitempty"`
	// Variables answer a poll of the page's own script. See [State.FillVariables].
	Variables map[string]string `json:"variables,omitempty"`

	// Active is the seats that are taken or reserved.
	Active   int           `json:"-"`
	Capacity int           `json:"-"`
	Waited   time.Duration `json:"-"`
	// Host is the name that the visitor asked for.
	Host string `json:"-"`
}
