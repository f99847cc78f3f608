package observe

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

const (
	maxCallsKept  = 200
	maxCallsShown = 20
	maxCallLength = 200
)

// BypassCandidate is a request that clients other than browsers make.
type BypassCandidate struct {
	// Request is the method and the path, without the query.
	Request string `json:"request"`
	// Count is at least how often it was made.
	Count uint64 `json:"count"`
}

// Callers finds the most frequent of those requests, in under 100 KB. It is safe for concurrent use.
//
// This is the Space-Saving algorithm: a new request replaces the lightest and inherits
// its weight. So a scanner's thousands of paths cannot keep a frequent one out.
type Callers struct {
	mu    sync.Mutex
	calls []call
}

type call struct {
	BypassCandidate
	weight uint64
}

// Note counts one request. The path must be escaped, since it will be printed.
func (c *Callers) Note(method, path string) {
	request := method + " " + path
	request = request[:min(len(request), maxCallLength)]
	c.mu.Lock()
	defer c.mu.Unlock()
	lightest := 0
	for i := range c.calls {
		each := &c.calls[i]
		if each.Request == request {
			each.Count++
			each.weight++
			return
		}
		if each.weight < c.calls[lightest].weight {
			lightest = i
		}
	}
	added := call{BypassCandidate{strings.Clone(request), 1}, 1}
	if len(c.calls) < maxCallsKept {
		c.calls = append(c.calls, added)
		return
	}
	added.weight += c.calls[lightest].weight
	c.calls[lightest] = added
}

// Top returns the most frequent requests first.
func (c *Callers) Top() []BypassCandidate {
	c.mu.Lock()
	top := make([]BypassCandidate, len(c.calls))
	for i, each := range c.calls {
		top[i] = each.BypassCandidate
	}
	c.mu.Unlock()
	slices.SortFunc(top, func(a, b BypassCandidate) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Request, b.Request))
	})
	return top[:min(len(top), maxCallsShown)]
}
