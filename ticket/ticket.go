// Package ticket turns an [admission.Claim] into a signed cookie value and back,
// and an [admission.Pass] into the parameter of a priority link.
package ticket

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"sync"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// Signer writes and reads the tickets of one room. It is safe for concurrent use.
type Signer struct {
	bind       Bind
	passKeys   [][]byte  // one per secret
	secretTags [][2]byte // likewise
	addresses  cipher.Block
	scratch    sync.Pool
	// keys signs the keys to places.
	keys *Signer
}

// scratch is reused because keying an HMAC costs more than using it.
type scratch struct {
	macs, accounts   []hash.Hash // one per secret
	pseudonyms, lots hash.Hash
	message          []byte
	sum              [sha256.Size]byte
}

// NewSigner returns a Signer that signs with secret under bind, and that also
// accepts tickets signed with the former secrets or under another Bind.
func NewSigner(room string, bind Bind, secret string, former ...string) *Signer {
	secrets := append([]string{secret}, former...)
	s := newSigner(room, "ticket", bind, secrets)
	s.keys = newSigner(room, "key", BindNone, secrets)
	return s
}

func newSigner(room, purpose string, bind Bind, secrets []string) *Signer {
	var keys, passKeys, accountKeys [][]byte
	var tags [][2]byte
	for _, secret := range secrets {
		keys = append(keys, deriveKey(secret, purpose, room))
		passKeys = append(passKeys, deriveKey(secret, "pass", room))
		accountKeys = append(accountKeys, deriveKey(secret, "account", room))
		tags = append(tags, [2]byte(deriveKey(secret, "tag", room)))
	}
	pseudonymKey, drawKey := deriveKey(secrets[0], "pseudonym", room), deriveKey(secrets[0], "draw", room)
	addresses, _ := aes.NewCipher(deriveKey(secrets[0], "address", room)) // the key has a valid length
	newScratch := func() any {
		s := &scratch{pseudonyms: hmac.New(sha256.New, pseudonymKey), lots: hmac.New(sha256.New, drawKey)}
		for i, key := range keys {
			s.macs = append(s.macs, hmac.New(sha256.New, key))
			s.accounts = append(s.accounts, hmac.New(sha256.New, accountKeys[i]))
		}
		return s
	}
	return &Signer{
		bind: bind, passKeys: passKeys, secretTags: tags, addresses: addresses, scratch: sync.Pool{New: newScratch},
	}
}

// deriveKey keeps what is signed for one room or purpose worthless for any other.
func deriveKey(secret, purpose, room string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("caddy-waitingroom\x00" + purpose + "\x00" + room))
	return mac.Sum(nil)
}

// Fingerprint returns a short hash by which nodes can compare their secrets without showing them.
func Fingerprint(secret string) string {
	return hex.EncodeToString(deriveKey(secret, "fingerprint", "")[:8])
}

func (s *scratch) signWith(mac hash.Hash) []byte {
	mac.Reset()
	mac.Write(s.message)
	return mac.Sum(s.sum[:0])
}

// Sign returns the ticket for a claim, and for a pass that is yet to be spent, if that is not zero.
func (s *Signer) Sign(claim admission.Claim, pass admission.Pass, client Client) string {
	work := s.scratch.Get().(*scratch)
	defer s.scratch.Put(work)
	signed := appendBody(make([]byte, 0, longSignedSize), &claim, &pass, s.bind)
	work.message = client.appendTo(append(work.message[:0], signed...), s.bind)
	return encoding.EncodeToString(append(signed, work.signWith(work.macs[0])...))
}

// Verified is a ticket whose signature holds.
type Verified struct {
	Claim admission.Claim
	Pass  admission.Pass
	// Outdated says that it was signed with a former secret or Bind, and should be signed again.
	Outdated bool
}

// split decodes a ticket into the buffer. It reports false if the text cannot be one.
func split(text string, buffer *[longSignedSize]byte) (body, signature []byte, ok bool) {
	if len(text) != textSize && len(text) != longTextSize {
		return nil, nil, false
	}
	var encoded [longTextSize]byte
	size, err := encoding.Decode(buffer[:], encoded[:copy(encoded[:], text)])
	if err != nil || size != len(text)/4*3 {
		return nil, nil, false
	}
	return buffer[:size-sha256.Size], buffer[size-sha256.Size : size], true
}

// Peek returns what a ticket says without verifying it, so nothing may be granted by it.
// It is zero for text that is no ticket.
func Peek(text string) admission.Claim {
	var ticket Verified
	if body, _, ok := split(text, new([longSignedSize]byte)); ok {
		ticket.parse(body)
	}
	return ticket.Claim
}

// Verify reads a ticket. It does not look at the times: a lapsed ticket still names its holder.
func (s *Signer) Verify(text string, client Client) (ticket Verified, ok bool) {
	var buffer [longSignedSize]byte
	body, signature, ok := split(text, &buffer)
	if !ok {
		return Verified{}, false
	}
	bind, ok := ticket.parse(body)
	if !ok {
		return Verified{}, false
	}

	work := s.scratch.Get().(*scratch)
	defer s.scratch.Put(work)
	work.message = client.appendTo(append(work.message[:0], body...), bind)
	for i, mac := range work.macs {
		if hmac.Equal(work.signWith(mac), signature) {
			ticket.Outdated = i > 0 || bind != s.bind
			return ticket, true
		}
	}
	return Verified{}, false
}

// Pseudonym returns an identity for a visitor who has no ticket, from which the
// visitor cannot be worked out. It goes by the name, or if that is empty by the client.
func (s *Signer) Pseudonym(name string, client Client) admission.ID {
	work := s.scratch.Get().(*scratch)
	defer s.scratch.Put(work)
	if name == "" {
		work.message = client.appendTo(work.message[:0], BindAddress)
	} else {
		work.message = append(append(work.message[:0], 0xff), name...) // no address has that length
	}
	return admission.ID(work.signWith(work.pseudonyms))
}

// Lot returns a ticket's number in the draw. It hashes the first contact as well as the identity,
// because an identity outlives a stay, and a visitor who drew well would keep the number for the next sale.
func (s *Signer) Lot(claim *admission.Claim) admission.Time {
	work := s.scratch.Get().(*scratch)
	defer s.scratch.Put(work)
	id, joined := admission.FirstOfFamily(claim.ID), claim.Joined.Sub(0)/admission.Resolution
	work.message = binary.BigEndian.AppendUint64(append(work.message[:0], id[:]...), uint64(joined))
	return admission.Lot(binary.BigEndian.Uint64(work.signWith(work.lots)))
}
