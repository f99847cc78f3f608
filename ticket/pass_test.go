package ticket

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

var fixturePass = admission.Pass{ID: admission.ID{1, 2, 3, 15: 16}, Expires: 1893488400000000000}

// Links like this one are in people's mail: the file must never change.
func storedPass(t testing.TB) string {
	raw, err := os.ReadFile("testdata/pass-v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(raw))
}

func TestWhoAcceptsAPass(t *testing.T) {
	text := storedPass(t)
	if got := NewSigner("shop", BindNone, secret).SignPass(fixturePass); got != text {
		t.Errorf("signed as %s", got)
	}
	for signer, want := range map[*Signer]bool{
		NewSigner("shop", BindAddress, secret): true, NewSigner("shop", BindNone, otherSecret, secret): true,
		NewSigner("blog", BindNone, secret): false, NewSigner("shop", BindNone, otherSecret): false,
	} {
		if got, ok := signer.VerifyPass(text); ok != want || ok && got != fixturePass {
			t.Errorf("read as %+v, %v; want %v", got, ok, want)
		}
	}
}

func FuzzVerifyPass(f *testing.F) {
	genuine, signer := storedPass(f), NewSigner("shop", BindNone, secret)
	for i := range genuine {
		f.Add(genuine[:i] + "b" + genuine[i+1:])
	}
	f.Add(strings.Repeat("\n", passTextSize))
	f.Fuzz(func(t *testing.T, text string) {
		if _, ok := signer.VerifyPass(text); ok != (text == genuine) {
			t.Fatalf("%q: accepted %v", text, ok)
		}
	})
}

// Each tenth of the arrivals must get a tenth of each tenth of the line.
func TestDrawIsUniformAndIndependentOfArrival(t *testing.T) {
	const crowd, parts = 20_000, 10
	signer, random := NewSigner("shop", BindNone, secret), rand.New(rand.NewPCG(1, 1))
	opening := admission.Time(1893488400000000000)
	rules := admission.Rules{
		Capacity: 1, OpensAt: opening, IdleTimeout: time.Minute, TurnValidity: time.Hour, AbandonAfter: time.Hour,
	}
	room, arrival := admission.NewMemory(rules, 1), map[admission.ID]int{}
	for i := range crowd {
		var id admission.ID
		binary.BigEndian.PutUint64(id[:], random.Uint64())
		now := opening.Add(time.Duration(i-crowd) * time.Millisecond)
		claim := room.Visit(now, admission.Request{Claim: admission.Claim{ID: id}}).Claim
		for range 1 + 3*(crowd-i)/crowd { // the early ones also refresh more
			room.Visit(now, admission.Request{Claim: claim, HasTicket: true, Lot: signer.Lot(&claim)})
		}
		arrival[id] = i
	}
	var cells [parts * parts]float64
	for offset := 0; offset < crowd; offset += admission.MaxPage {
		page, _ := room.Places(opening, admission.Span{Offset: offset, Limit: admission.MaxPage})
		for _, place := range page.Rows {
			cells[arrival[place.ID]*parts/crowd*parts+(place.Position-1)*parts/crowd]++
		}
	}
	chiSquared, expected := 0.0, float64(crowd)/float64(len(cells))
	for _, count := range cells {
		chiSquared += (count - expected) * (count - expected) / expected
	}
	t.Logf("chi-squared %.1f; cells from %v to %v", chiSquared, slices.Min(cells[:]), slices.Max(cells[:]))
	if chiSquared > 126.1 { // with 81 degrees of freedom, one fair draw in 1,000 is above
		t.Error("the draw is not fair")
	}
}

func TestLotCannotBeKeptForTheNextSaleOrWorkedOut(t *testing.T) {
	signer, claim := NewSigner("shop", BindNone, secret), admission.Claim{ID: admission.ID{1}, Joined: 1000}
	// Tickets in browsers stand by it, so it must never change.
	if got := signer.Lot(&claim); got != 2723328709486000 {
		t.Errorf("the lot is %d", got)
	}
	if signer.Lot(&admission.Claim{ID: claim.ID, Joined: 2000}) == signer.Lot(&claim) ||
		NewSigner("shop", BindNone, otherSecret).Lot(&claim) == signer.Lot(&claim) {
		t.Error("another first contact, or another secret, gave the same lot")
	}
}
