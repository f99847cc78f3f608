package page

import (
	"sync"

	"github.com/dgraph-io/ristretto/v2"
)

// Both caches hold only what can be worked out again, since ristretto may drop
// any Set. They start on first use, so a Caddy that shows no page pays nothing.
var (
	chosenLanguages = sync.OnceValue(func() *ristretto.Cache[string, *Language] {
		return newCache[string, *Language](1 << 20)
	})
	compressedPages = sync.OnceValue(func() *ristretto.Cache[uint64, [][]byte] {
		return newCache[uint64, [][]byte](64 << 20)
	})
)

func newCache[K ristretto.Key, V any](maxBytes int64) *ristretto.Cache[K, V] {
	cache, err := ristretto.NewCache(&ristretto.Config[K, V]{NumCounters: 50_000, MaxCost: maxBytes, BufferItems: 64})
	if err != nil {
		panic(err) // only for a bad constant above
	}
	return cache
}
