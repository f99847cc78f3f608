// Package backend measures how the site behind a room fares. A [Meter] times a sample of its responses, and
// [Health] judges them. Time is an argument throughout.
package backend

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const (
	// timingGap spaces out the responses that are timed, so that nearly all on a busy site pay nothing for it.
	timingGap = 5 * time.Millisecond
	// Settling is the first part of a stay, whose requests show what one more visitor soon adds to the load.
	Settling = 12 * time.Second
	// mutedFor is how long a client's responses are left out after a bad one, so that no one client can sway the rest.
	mutedFor = 10 * time.Second
	// A route's score is its quick answers less its slow ones. See heedsSlowLocked.
	provenAt, slowPageAt, leastScore = 10, -3, -50
)

// Kind is what a request can tell about the backend's load.
type Kind uint8

// The kinds.
const (
	Other Kind = iota // an asset, an upload or a stream, which tells nothing
	Page              // a person is waiting for it
	API               // any other, which may be slow by nature
)

// Request is what a Meter needs to know of one that goes to the backend.
type Request struct {
	Kind Kind
	// Client and Route are hashes of who asks, and for what kind of thing.
	Client, Route uint64
	// InStay is how long the visitor has been inside.
	InStay time.Duration
}

// Sample counts what a backend did in some time. Assets, uploads and streams are left out.
type Sample struct {
	// Requests are all that were made, and Early those within Settling. Entries are the visitors who took a seat.
	Requests, Early, Entries float64
	// Of those that were timed, Quick were answered within max_latency, and took QuickSeconds together.
	Quick, QuickSeconds, Slow, Failed float64
	// StaySeconds adds up how long the visitors of the quick ones had been inside.
	StaySeconds float64
}

// Plus returns the sum with another sample, which counts so many times.
func (s Sample) Plus(other Sample, times float64) Sample {
	return Sample{
		s.Requests + times*other.Requests, s.Early + times*other.Early, s.Entries + times*other.Entries,
		s.Quick + times*other.Quick, s.QuickSeconds + times*other.QuickSeconds,
		s.Slow + times*other.Slow, s.Failed + times*other.Failed, s.StaySeconds + times*other.StaySeconds,
	}
}

// Timed is how many responses the sample has.
func (s Sample) Timed() float64 { return s.Quick + s.Slow + s.Failed }

// Meter measures one node's requests, in about 40 KB and those of the last max_latency.
// The zero value is ready, and it is safe for concurrent use.
type Meter struct {
	requests, early, entries atomic.Uint64
	// Requests that tell nothing take turns of their own to be timed, so that they crowd no others out.
	nextTelling, nextOther atomic.Int64
	// These two are indexed by a hash. A clash only loses or adds a few responses.
	mutedUntil  [4096]atomic.Int64
	routeScores [4096]int8

	mu         sync.Mutex // also guards routeScores
	maxLatency time.Duration
	// timed has all so far, lately those between the last two calls of Totals, and earlier those until the last.
	timed, lately, earlier Sample
	// pending are in order of their start. One that hangs counts as slow without an answer.
	pending []*Timing
}

// Timing is one request whose response is timed.
type Timing struct {
	Request
	meter *Meter
	began admission.Time
	// counted is also true for one that is timed only for the record.
	counted bool
}

// Entered counts a visitor who took a seat.
func (m *Meter) Entered() { m.entries.Add(1) }

// Begin counts a request. It returns nil for all but the few whose response is to be timed.
func (m *Meter) Begin(now admission.Time, request Request) *Timing {
	next := &m.nextOther
	if request.Kind != Other && int64(now) >= m.muteOf(request.Client).Load() {
		next = &m.nextTelling
	}
	if request.Kind != Other {
		m.requests.Add(1)
		if request.InStay < Settling {
			m.early.Add(1)
		}
	}
	due := next.Load()
	if int64(now) < due || !next.CompareAndSwap(due, int64(now.Add(timingGap))) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	t := &Timing{Request: request, meter: m, began: now, counted: next == &m.nextOther || m.maxLatency == 0}
	if !t.counted {
		m.pending = append(m.pending, t)
	}
	return t
}

func (m *Meter) muteOf(client uint64) *atomic.Int64 {
	return &m.mutedUntil[client%uint64(len(m.mutedUntil))]
}

// Done says that the backend has begun to answer, or has failed. It returns how long that took.
func (t *Timing) Done(now admission.Time, failed bool) time.Duration {
	t.meter.mu.Lock()
	defer t.meter.mu.Unlock()
	t.countLocked(now, failed)
	return now.Sub(t.began)
}

func (t *Timing) countLocked(now admission.Time, failed bool) {
	m, took := t.meter, now.Sub(t.began)
	if t.counted {
		return
	}
	t.counted = true
	quick := took <= m.maxLatency
	score := &m.routeScores[t.Route%uint64(len(m.routeScores))]
	if quick && !failed {
		*score = min(*score+1, provenAt)
	}
	isHeeded := failed || quick || m.heedsSlowLocked(t.Kind, score)
	switch {
	case !isHeeded || int64(now) < m.muteOf(t.Client).Load():
		return
	case failed:
		m.timed.Failed++
	case !quick:
		m.timed.Slow++
	default:
		m.timed.Quick++
		m.timed.StaySeconds += t.InStay.Seconds()
		m.timed.QuickSeconds += took.Seconds()
		return
	}
	m.muteOf(t.Client).Store(int64(now.Add(mutedFor)))
}

// heedsSlowLocked reports whether a slow answer is a sign of load. It is not if the route is slow by nature: an API's
// that has never shown that it can be quick, such as a long poll, or a page that is slow while the others are not.
func (m *Meter) heedsSlowLocked(kind Kind, score *int8) bool {
	if *score == provenAt {
		return true
	}
	if kind == API || m.lately.Quick > 2*m.lately.Slow+1 {
		*score = max(*score-1, leastScore)
	}
	return kind == Page && *score > slowPageAt
}

// Totals returns all that has been counted so far. It also sets the limit for a quick answer.
// Call it about once a second, since that is when requests that hang are found.
func (m *Meter) Totals(now admission.Time, maxLatency time.Duration) Sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.maxLatency = maxLatency
	for len(m.pending) > 0 && (m.pending[0].counted || now.Sub(m.pending[0].began) > maxLatency) {
		m.pending[0].countLocked(now, false)
		m.pending[0], m.pending = nil, m.pending[1:]
	}
	m.lately, m.earlier = m.timed.Plus(m.earlier, -1), m.timed
	return m.timed.Plus(Sample{
		Requests: float64(m.requests.Load()), Early: float64(m.early.Load()), Entries: float64(m.entries.Load()),
	}, 1)
}
