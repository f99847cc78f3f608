package room

import (
	"net/url"
	"slices"

	"github.com/caddywaitingroom/caddy-waitingroom/page"
)

// Placement describes in words one handler of the room in the config. The API calls it a use.
type Placement struct {
	Match  string     `json:"match"`
	Bypass []string   `json:"bypass"`
	Leave  []string   `json:"leave"`
	Extend []string   `json:"extend"`
	Pages  []PageRule `json:"pages"`

	// Guards reports whether a browser that opens a URL would meet the room here.
	Guards func(*url.URL) bool `json:"-"`
	// Fallback is the handler's language.
	Fallback *page.Language `json:"-"`
}

// PageRule is a page that could be loaded. The fallback has no Match.
type PageRule struct {
	Match  string     `json:"match,omitempty"`
	Page   string     `json:"page"`
	Loaded *page.Page `json:"-"`
}

// Placements returns where the config has the room.
func (r *Room) Placements() []Placement { return append([]Placement{}, r.current().host.Placements...) }

// Guards reports whether a browser that opens a URL would meet the room.
func (r *Room) Guards(address *url.URL) bool {
	return slices.ContainsFunc(r.Placements(), func(p Placement) bool { return p.Guards(address) })
}

func countConditionalPages(placements []Placement) (count int) {
	for _, placement := range placements {
		for _, rule := range placement.Pages {
			if rule.Match != "" {
				count++
			}
		}
	}
	return count
}
