package ticket

import (
	"net/netip"
	"testing"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// Tickets in browsers and rows in the store have such identities, so the value must never change.
func TestAccountsIdentityIsFixedAndOutlastsARotation(t *testing.T) {
	old, rotated := NewSigner("shop", BindAddress, "old"), NewSigner("shop", BindAddress, "new", "old")
	ada := old.Account("ada", admission.ID{})
	if ada.String() != "3c22ca4577b1299d0530f329acc05701" || !IsAccount(ada) || IsAccount(admission.NewIdentity()) {
		t.Errorf("got %v", ada)
	}
	if rotated.Account("ada", ada) != ada || rotated.Account("bob", ada) == ada || rotated.Account("ada", admission.ID{}) == ada {
		t.Error("only the holder keeps the former identity")
	}
	if !rotated.CanTellAccount(ada) || NewSigner("shop", BindAddress, "new").CanTellAccount(ada) {
		t.Error("it can be told whose an identity is just as long as its secret is there")
	}
}

func TestAddressIsAKeyedHashOfTheSubscribersPart(t *testing.T) {
	of := func(secret, ip string) admission.Address {
		return NewSigner("shop", BindAddress, secret).Address(netip.MustParseAddr(ip))
	}
	if of("a", "2001:db8::1") != of("a", "2001:db8::ffff:2") || of("a", "192.0.2.1") != of("a", "::ffff:192.0.2.1") {
		t.Error("one subscriber has two")
	}
	if of("a", "2001:db8::1") == of("a", "2001:db8:0:1::1") || of("a", "192.0.2.1") == of("a", "192.0.2.2") || of("a", "192.0.2.1") == of("b", "192.0.2.1") {
		t.Error("two subscribers, or two secrets, share one")
	}
}
