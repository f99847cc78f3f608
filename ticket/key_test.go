package ticket

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func TestVersion1KeyOpensAndIsNoTicket(t *testing.T) {
	signer := NewSigner("shop", BindNone, "a newer secret", "0123456789abcdef0123456789abcdef")
	raw, _ := os.ReadFile("testdata/key-v1.txt")
	text := strings.TrimSpace(string(raw))
	want := admission.Claim{ID: admission.ID{1}, Issued: 2000, Joined: 1000, PlaceUntil: admission.Time(2000 + time.Hour), HadRow: true}
	if key, ok := signer.VerifyKey(text); !ok || key.Claim != want {
		t.Errorf("got %+v, and would write %s", key, NewSigner("shop", BindNone, "0123456789abcdef0123456789abcdef").SignKey(want, admission.Pass{}, time.Hour))
	}
	_, keyIsTicket := signer.Verify(text, Client{})
	_, ticketIsKey := signer.VerifyKey(signer.Sign(want, admission.Pass{}, Client{}))
	if keyIsTicket || ticketIsKey {
		t.Error("a key and a ticket do for each other")
	}
}
