package serve

import (
	"hash/maphash"
	"net/http"
	"path"
	"strings"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/backend"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe"
)

// largestForm is the longest body that is no upload.
const largestForm = 64 << 10

// hashSeed keeps a client from choosing whose hash to clash with.
var hashSeed = maphash.MakeSeed()

// asBackendRequest describes a request that the room has admitted.
func (v *visit) asBackendRequest() backend.Request {
	r := v.req.Request
	request := backend.Request{Kind: kindOf(r)}
	if request.Kind == backend.Other {
		return request
	}
	request.Route = routeOf(r)
	if v.hasIdentity() && (v.stay.HadTicket || v.uncounted == observe.Monitored) {
		request.Client = maphash.Bytes(hashSeed, v.stay.Claim.ID[:])
	} else { // a client that keeps no cookie has a new identity each time
		request.Client = maphash.Comparable(hashSeed, v.stay.Client.Address.As16())
	}
	return request
}

func kindOf(r *http.Request) backend.Kind {
	isUpload := r.ContentLength < 0 || r.ContentLength > largestForm
	switch {
	case isUpload || header(r, "Upgrade") != "":
		return backend.Other
	case wantsPage(r):
		return backend.Page
	case isPartOfAPage(r) || header(r, "Accept") == "text/event-stream" || isFileName(r.URL.Path):
		return backend.Other
	}
	return backend.API
}

func isFileName(name string) bool {
	switch path.Ext(name) {
	case ".css", ".js", ".mjs", ".map", ".wasm", ".woff", ".woff2", ".ico", ".svg", ".png", ".jpg", ".jpeg", ".gif",
		".webp", ".avif", ".mp4", ".webm":
		return true
	}
	return false
}

// routeOf hashes the method and the path's first words. A part with a digit is taken for an ID, and left out.
func routeOf(r *http.Request) uint64 {
	hash, wordsLeft := maphash.String(hashSeed, r.Method), 3
	for part := range strings.SplitSeq(r.URL.Path, "/") {
		if wordsLeft > 0 && part != "" && !strings.ContainsAny(part, "0123456789") {
			hash, wordsLeft = 31*hash+maphash.String(hashSeed, part), wordsLeft-1
		}
	}
	return hash
}
