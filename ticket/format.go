package ticket

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// A ticket of version 1 is these bytes in URL-safe base64. Numbers are
// big-endian, and times are nanoseconds since the Unix epoch.
//
//	 0  version          27  issued
//	 1  bind             35  joined
//	 2  flags            43  entered
//	 3  identity         51  good for a seat until
//	19  epoch            59  good for a place until
//	67  HMAC-SHA-256 of all the above and of the client
//
// That is 99 bytes, a multiple of three, so the text has no spare bits and each
// ticket has exactly one spelling. A ticket that carries a pass until its cookie
// comes back has 24 more before the signature: the pass's identity and expiry.
const (
	version    = 1
	bodySize   = 67
	passSize   = 24
	signedSize = bodySize + sha256.Size
	textSize   = signedSize / 3 * 4
	// Of a ticket that carries a pass.
	longSignedSize = signedSize + passSize
	longTextSize   = longSignedSize / 3 * 4

	flagHadRow    = 1 << 0
	flagCrowded   = 1 << 1
	flagExtended  = 1 << 2
	flagPass      = 1 << 3
	standingShift = 4
)

var encoding = base64.RawURLEncoding

func timesOf(c *admission.Claim) [5]*admission.Time {
	return [...]*admission.Time{&c.Issued, &c.Joined, &c.Entered, &c.SeatUntil, &c.PlaceUntil}
}

func appendBody(body []byte, claim *admission.Claim, pass *admission.Pass, bind Bind) []byte {
	flags := byte(claim.Standing) << standingShift
	if claim.Extended {
		flags |= flagExtended
	}
	if pass.Expires != 0 {
		flags |= flagPass
	}
	if claim.HadRow {
		flags |= flagHadRow
	}
	if claim.Crowded {
		flags |= flagCrowded
	}
	body = append(body, version, byte(bind), flags)
	body = append(body, claim.ID[:]...)
	body = binary.BigEndian.AppendUint64(body, uint64(claim.Epoch))
	for _, t := range timesOf(claim) {
		body = binary.BigEndian.AppendUint64(body, uint64(*t))
	}
	if pass.Expires != 0 {
		body = appendPass(body, pass)
	}
	return body
}

func appendPass(body []byte, pass *admission.Pass) []byte {
	return binary.BigEndian.AppendUint64(append(body, pass.ID[:]...), uint64(pass.Expires))
}

func parsePass(body []byte) admission.Pass {
	return admission.Pass{ID: admission.ID(body), Expires: admission.Time(binary.BigEndian.Uint64(body[16:]))}
}

func (v *Verified) parse(body []byte) (bind Bind, ok bool) {
	bind, flags, claim := Bind(body[1]), body[2], &v.Claim
	claim.HadRow = flags&flagHadRow != 0
	claim.Crowded = flags&flagCrowded != 0
	claim.Extended = flags&flagExtended != 0
	claim.Standing = admission.Standing(flags >> standingShift)
	claim.ID = admission.ID(body[3:19])
	claim.Epoch = admission.Epoch(binary.BigEndian.Uint64(body[19:]))
	for i, t := range timesOf(claim) {
		*t = admission.Time(binary.BigEndian.Uint64(body[27+8*i:]))
	}
	hasPass := len(body) > bodySize
	if hasPass {
		v.Pass = parsePass(body[bodySize:])
	}
	return bind, body[0] == version && bind <= BindAddress && hasPass == (flags&flagPass != 0)
}
