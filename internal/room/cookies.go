package room

import (
	"github.com/caddywaitingroom/caddy-waitingroom/internal/cookies"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// FramedCookie returns the name of the cookie that says that the tickets beside it are partitioned.
func (r *Room) FramedCookie() string { return r.current().jar.Framed }

// CookieNames returns the names of the room's cookies. A room that is not active sets none, and another
// room behind it may use the same names. So it lays claim to them only if the visitor has one of its tickets.
func (r *Room) CookieNames(headers []string, client func() ticket.Client) cookies.Names {
	s := r.current()
	if s.Mode != settings.Active {
		if len(headers) == 0 || s == offState {
			return cookies.Names{}
		}
		if slot, _ := s.jar.Find(headers, client(), new(ticket.Verified)); slot == "" && !cookies.Has(headers, s.jar.Staff) {
			return cookies.Names{}
		}
	}
	return s.jar.Names
}

func (s *state) freeSlot(visitor *Visitor) string {
	return s.jar.FreeSlot(visitor.Cookies, s.now(), s.ClearedAt)
}
