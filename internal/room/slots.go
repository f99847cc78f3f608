package room

import (
	"cmp"
	"slices"
	"strings"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// A browser that alternates between addresses or User-Agents has a ticket for each, since a ticket verifies
// for one only. They are kept in cookies side by side, whose names have these endings.
var slotEndings = [...]string{"", ".2", ".3"}

// Two more cookies say that the others are partitioned, and hold a staff pass.
const framedEnding, staffEnding = ".p", ".s"

// FramedCookie returns the name of the cookie that says that the tickets beside it are partitioned.
func (r *Room) FramedCookie() string { return r.current().CookieName + framedEnding }

// CookieNames are the names that a room's cookies begin with. The zero value has none.
type CookieNames struct{ Current, Former string }

// Has reports whether a cookie is one of the room's.
func (n CookieNames) Has(cookie string) bool {
	for _, name := range [...]string{n.Current, n.Former} {
		ending, begins := strings.CutPrefix(cookie, name)
		isOurs := ending == framedEnding || ending == staffEnding || slices.Contains(slotEndings[:], ending)
		if begins && name != "" && isOurs {
			return true
		}
	}
	return false
}

// CookieNames returns the names of the room's cookies. A room that is not active sets none, and another
// room behind it may use the same names. So it lays claim to them only if the visitor has one of its tickets.
func (r *Room) CookieNames(cookies []string, client func() ticket.Client) CookieNames {
	s := r.current()
	if s.Mode != settings.Active {
		if len(cookies) == 0 || s == offState {
			return CookieNames{}
		}
		var who credentials
		s.findTicket(&Visitor{Client: client(), Cookies: cookies}, &who)
		if !who.hasTicket && !HasCookie(cookies, s.staffCookie) {
			return CookieNames{}
		}
	}
	return CookieNames{s.CookieName, s.formerCookieName}
}

// maxTicketsTried bounds the work that one cookie name can cause. A browser sends
// more than one of a name only when cookie_domain has changed.
const maxTicketsTried = 16

// findTicket returns the request's ticket that verifies, and its cookie's name.
// If there is none, rejected says whether there was one that did not.
func (s *state) findTicket(visitor *Visitor, who *credentials) (rejected bool) {
	for _, name := range [...]string{s.CookieName, s.formerCookieName} {
		for _, ending := range slotEndings {
			if name == "" {
				break
			}
			tried := s.readCookie(name+ending, visitor, who)
			if who.hasTicket {
				who.cookieName = s.CookieName + ending
				who.ticket.Outdated = who.ticket.Outdated || name != s.CookieName
				return false
			}
			rejected = rejected || tried > 0
		}
	}
	return rejected
}

// readCookie takes the latest of the tickets of that name that verify.
func (s *state) readCookie(name string, visitor *Visitor, who *credentials) (tried int) {
	for text := range cookieValues(visitor.Cookies, name) {
		verified, ok := s.signer.Verify(text, visitor.Client)
		if ok && (!who.hasTicket || verified.Claim.Issued > who.ticket.Claim.Issued) {
			who.ticket, who.hasTicket = verified, true
		}
		tried++
		if tried == maxTicketsTried {
			break
		}
	}
	return tried
}

// freeSlot returns the name for a new ticket's cookie: the one that holds least of worth to the browser.
func (s *state) freeSlot(visitor *Visitor) string {
	type slot struct {
		name   string
		worth  int
		issued admission.Time
	}
	var slots [len(slotEndings)]slot
	for i, ending := range slotEndings {
		slots[i].name = s.CookieName + ending
		for text := range cookieValues(visitor.Cookies, slots[i].name) {
			claim := ticket.Peek(text)
			slots[i].worth = s.worthOf(&claim)
			if slots[i].worth > 0 {
				slots[i].issued = claim.Issued
			}
			break
		}
	}
	return slices.MinFunc(slots[:], func(a, b slot) int {
		return cmp.Or(cmp.Compare(a.worth, b.worth), cmp.Compare(a.issued, b.issued))
	}).name
}

// worthOf ranks a ticket: nothing, a first contact, a place, a seat.
// A row can outlast its ticket by half as long again.
func (s *state) worthOf(claim *admission.Claim) int {
	until := max(claim.SeatUntil, claim.PlaceUntil)
	switch {
	case claim.Issued <= s.ClearedAt || s.now() >= until.Add(until.Sub(claim.Issued)/2):
		return 0
	case claim.SeatUntil != 0:
		return 3
	case claim.HadRow:
		return 2
	}
	return 1
}
