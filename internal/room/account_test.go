package room

import (
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/passes"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
)

// user fills in every placeholder with a name.
type user string

func (u user) ReplaceAll(string, string) string { return string(u) }

// browser keeps its cookie.
type browser struct {
	Visitor
	isScript bool
}

func (b *browser) asks(r *Room, purpose admission.Purpose) admission.Outcome {
	b.Purpose = purpose
	decision := r.Visit(&b.Visitor)
	if decision.Ticket != "" {
		b.Cookies = withTicket(decision).Cookies
	}
	return decision.Outcome
}

func browserOf(name string) *browser { return &browser{Visitor: Visitor{Placeholders: user(name)}} }

func TestTicketFromBeforeIdentityKeepsItsRowAndGetsNoOther(t *testing.T) {
	withCrowd(t, func(c *crowd) {
		c.load(twoSeats + " identity {user}")
		guest, member := &browser{Visitor: *c.line[1]}, &browser{Visitor: *c.line[2]}
		guest.Placeholders, member.Placeholders = user(""), user("ada")
		for _, b := range []*browser{guest, member} {
			held := c.room.Visit(&b.Visitor)
			if held.Position == 0 {
				t.Fatalf("the place was not kept: %+v", held)
			}
			_, _ = c.room.Remove("a test", []admission.ID{held.Claim.ID}, true, tables.Queue)
		}
		c.elapse(time.Second)
		guestGets, memberGets := guest.asks(c.room, admission.Poll), member.asks(c.room, admission.Browse)
		browserOf("ada").asks(c.room, admission.Browse)
		if status, _ := c.room.Status(); guestGets != admission.SignIn || memberGets != admission.Waiting || status.Waiting != 2 {
			t.Errorf("the guest gets %s and the member %s, with %d waiting", guestGets, memberGets, status.Waiting)
		}
	})
}

func TestAccountSpendsItsPassOnlyOnAPlace(t *testing.T) {
	asOperator(t, func(o *operator) {
		o.load("mode active capacity 1 identity {user}")
		made, _, _, _ := o.room.MakePasses(o.room.Live, "a test", passes.Batch{Count: 1, Life: time.Hour})
		visit := func(name, pass string) Decision {
			<-time.After(time.Second)
			return o.room.Visit(&Visitor{Placeholders: user(name), Pass: pass})
		}
		first := visit("ada", made[0])
		<-time.After(10 * time.Minute)
		visit("an insider", "")
		visit("a waiter", "")
		second := visit("ada", made[0])
		if !first.Entered || second.Pass != admission.PassAccepted || second.Position != 1 || second.Lost != "" {
			t.Errorf("first %+v\nthen %+v", first, second)
		}
	})
}
