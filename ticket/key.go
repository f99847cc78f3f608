package ticket

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// A key lets a waiting page reclaim its place. It has a ticket's format under another signing key, so that neither
// will do for the other. It is tied to no client, and its PlaceUntil is when it expires.

// SignKey returns the key to the place of a claim, which is good for so long after the claim was issued.
func (s *Signer) SignKey(claim admission.Claim, pass admission.Pass, life time.Duration) string {
	claim.PlaceUntil = claim.Issued.Add(life)
	return s.keys.Sign(claim, pass, Client{})
}

// VerifyKey reads a key. It does not look at the times.
func (s *Signer) VerifyKey(text string) (Verified, bool) { return s.keys.Verify(text, Client{}) }
