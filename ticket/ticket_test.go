package ticket

import (
	"encoding/json"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	secret      = "0123456789abcdef0123456789abcdef"
	otherSecret = "fedcba9876543210fedcba9876543210"
)

type vector struct {
	Ticket string
	Bind   Bind
	Client Client
	Claim  admission.Claim
	Pass   admission.Pass
}

// Browsers hold tickets like these: the file must never change.
func vectors(t testing.TB) (all []vector) {
	raw, err := os.ReadFile("testdata/v1.json")
	if err == nil {
		err = json.Unmarshal(raw, &all)
	}
	if err != nil || len(all) == 0 {
		t.Fatal("no vectors:", err)
	}
	return all
}

func TestVersion1Vectors(t *testing.T) {
	for _, v := range vectors(t) {
		signer := NewSigner("shop", v.Bind, secret)
		if got := signer.Sign(v.Claim, v.Pass, v.Client); got != v.Ticket {
			t.Errorf("signed as %s, want %s", got, v.Ticket)
		}
		if got, ok := signer.Verify(v.Ticket, v.Client); !ok || got != (Verified{Claim: v.Claim, Pass: v.Pass}) {
			t.Errorf("read as %+v, %v; want %+v", got, ok, v.Claim)
		}
	}
}

func TestWhoAcceptsATicket(t *testing.T) {
	v := vectors(t)[0]
	for name, test := range map[string]struct {
		signer       *Signer
		ok, outdated bool
	}{
		"another room":        {NewSigner("blog", v.Bind, secret), false, false},
		"another secret":      {NewSigner("shop", v.Bind, otherSecret), false, false},
		"after a rotation":    {NewSigner("shop", v.Bind, otherSecret, secret), true, true},
		"ahead of a rotation": {NewSigner("shop", v.Bind, secret, otherSecret), true, false},
		"another bind":        {NewSigner("shop", BindBrowser, secret), true, true},
	} {
		if got, ok := test.signer.Verify(v.Ticket, v.Client); ok != test.ok || got.Outdated != test.outdated {
			t.Errorf("%s: ok %v, outdated %v", name, ok, got.Outdated)
		}
	}
}

func TestBind(t *testing.T) {
	client := func(address, agent string) Client {
		parsed, _ := netip.ParseAddr(address)
		return Client{parsed, agent}
	}
	for _, test := range []struct {
		from, to  Client
		strictest Bind // that still accepts the move
	}{
		{client("192.0.2.7", "a"), client("::ffff:192.0.2.7", "a"), BindAddress},
		{client("2001:db8:1:2::1", "a"), client("2001:db8:1:2:ffff::2", "a"), BindAddress},
		{client("", "a"), client("", "a"), BindAddress},
		{client("192.0.2.7", "a"), client("192.0.2.8", "a"), BindNetwork},
		{client("2001:db8:1:2::1", "a"), client("2001:db8:1:3::1", "a"), BindNetwork},
		{client("192.0.2.7", "a"), client("192.0.3.7", "a"), BindBrowser},
		{client("2001:db8:1::1", "a"), client("2001:db8:2::1", "a"), BindBrowser},
		{client("2001:db8::1", "a"), client("192.0.2.7", "a"), BindBrowser},
		{client("192.0.2.7", "a"), client("192.0.2.7", "b"), BindNone},
	} {
		for bind := BindNone; bind <= BindAddress; bind++ {
			signer := NewSigner("shop", bind, secret)
			_, ok := signer.Verify(signer.Sign(admission.Claim{}, admission.Pass{}, test.from), test.to)
			if ok != (bind <= test.strictest) {
				t.Errorf("bind %d, from %v to %v: accepted %v", bind, test.from, test.to, ok)
			}
		}
	}
}

func TestEveryChangedCharacterIsRejected(t *testing.T) {
	v := vectors(t)[0]
	signer := NewSigner("shop", v.Bind, secret)
	for i := range len(v.Ticket) {
		for c := range 256 {
			changed := []byte(v.Ticket)
			changed[i] = byte(c)
			if _, ok := signer.Verify(string(changed), v.Client); ok != (v.Ticket[i] == byte(c)) {
				t.Fatalf("character %d as %q: accepted %v", i, byte(c), ok)
			}
		}
	}
}

func FuzzVerify(f *testing.F) {
	genuine := map[string]bool{}
	all := vectors(f)
	for _, v := range all {
		genuine[v.Ticket] = true
		f.Add(v.Ticket, v.Client.UserAgent)
		f.Add(v.Ticket[:textSize-4]+"\r\n\r\n", "")
	}
	f.Add(strings.Repeat("A", 5000), "")
	signer := NewSigner("shop", BindAddress, secret)
	f.Fuzz(func(t *testing.T, text, agent string) {
		client := Client{all[0].Client.Address, agent}
		if _, ok := signer.Verify(text, client); ok && !genuine[text] {
			t.Fatalf("accepted %q", text)
		}
		got, ok := signer.Verify(signer.Sign(all[0].Claim, all[0].Pass, client), client)
		if !ok || got.Claim != all[0].Claim {
			t.Fatalf("its own ticket read as %+v, %v", got, ok)
		}
	})
}

func TestPseudonym(t *testing.T) {
	signer, one, other := NewSigner("shop", BindNone, secret), Client{UserAgent: "a"}, Client{UserAgent: "b"}
	if signer.Pseudonym("session", one) != signer.Pseudonym("session", other) {
		t.Error("one name gave two identities")
	}
	distinct := map[admission.ID]bool{
		signer.Pseudonym("", one): true, signer.Pseudonym("", other): true, signer.Pseudonym("a", one): true,
		NewSigner("shop", BindNone, otherSecret).Pseudonym("", one): true,
	}
	if len(distinct) != 4 {
		t.Error("two visitors, or two secrets, gave one identity")
	}
}
