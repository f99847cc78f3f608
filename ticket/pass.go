package ticket

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// A pass of version 1 is 45 bytes: the version, the identity, the expiry, and 20 bytes of
// their HMAC-SHA-256. Its text is letters and digits only, and begins with a letter:
// mail programs cut a link short at a final - or _, and spreadsheets take some for formulas.
const (
	passVersion  = 1
	passBodySize = 1 + passSize
	passSumSize  = 20
	passTextSize = (passBodySize + passSumSize) / 5 * 8
)

var passEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func passText(key []byte, pass *admission.Pass) string {
	body := appendPass([]byte{passVersion}, pass)
	mac := hmac.New(sha256.New, key)
	mac.Write(body)
	return passEncoding.EncodeToString(mac.Sum(body)[:passBodySize+passSumSize])
}

// SignPass returns the text of a pass.
func (s *Signer) SignPass(pass admission.Pass) string { return passText(s.passKeys[0], &pass) }

// VerifyPass reads a pass. It does not look at the expiry.
func (s *Signer) VerifyPass(text string) (admission.Pass, bool) {
	if len(text) != passTextSize {
		return admission.Pass{}, false
	}
	raw, err := passEncoding.DecodeString(text)
	if err != nil || len(raw) <= passBodySize {
		return admission.Pass{}, false
	}
	pass := parsePass(raw[1:])
	for _, key := range s.passKeys {
		if hmac.Equal([]byte(passText(key, &pass)), []byte(text)) {
			return pass, true
		}
	}
	return admission.Pass{}, false
}
