package backend

import (
	"cmp"
	"math"
	"time"
)

const (
	// Responses are judged over the last few seconds, or over more on a site that has few.
	shortestMemory, longestMemory = 2.0, 15.0 // seconds
	enoughResponses               = 100

	// The backend is down from when most responses fail or nearly none is quick, until most are quick again.
	failingShare, stalledShare, recoveredShare = 0.5, 0.95, 0.7

	// It is unwell once so many have been bad for so many seconds, until few have been for longer.
	unwellShare, unwellAfter = 0.1, 5
	wellShare, wellAfter     = 0.03, 30

	// The usual latency is the level that a fifth of recent groups of responses are under. A queue
	// that is short empties now and then, so this follows a change of pages, and not a change of load.
	groupSize     = 30
	usualQuantile = 0.2
	usualStep     = 0.025
	// With so few requests under way on average, even a single worker has hardly a queue.
	lightLoad = 0.4
)

// Health is what recent responses say of the backend. It takes a Sample each second, and the zero value has seen none.
type Health struct {
	// Recent is a fading sum, over Seconds.
	Recent  Sample
	Seconds float64
	// Memory is the seconds in which it fades to 1/e.
	Memory float64
	// Usual is the latency without a queue, in seconds. It is zero until it is known.
	Usual        float64
	Down, Unwell bool
	// Turning is the seconds for which Unwell has been due to change.
	Turning float64
	// Silence is the seconds since a response was last timed.
	Silence float64

	// Group has the responses that have yet to make a step of Usual.
	Group        Sample
	GroupSeconds float64
}

// Add takes the sample of one second.
func (h *Health) Add(s Sample) {
	memory := longestMemory
	if h.Recent.Timed() > 0 {
		memory = min(max(enoughResponses*h.Seconds/h.Recent.Timed(), shortestMemory), longestMemory)
	}
	keep := math.Exp(-1 / memory)
	h.Memory = memory
	h.Recent, h.Seconds = s.Plus(h.Recent, keep), 1+h.Seconds*keep
	h.Silence++
	if s.Timed() > 0 {
		h.Silence = 0
	}

	slow, failed := h.BadShares()
	switch {
	case failed >= failingShare || slow+failed >= stalledShare:
		h.Down = true
	case s.Quick > 0 && slow+failed <= 1-recoveredShare:
		h.Down = false
	}
	h.followUnwell(slow + failed)
	h.followUsual(s)
}

func (h *Health) followUnwell(bad float64) {
	isDue, after := h.Down || bad >= unwellShare, unwellAfter
	if h.Unwell {
		isDue, after = !h.Down && bad < wellShare, wellAfter
	}
	h.Turning++
	if !isDue {
		h.Turning = 0
	} else if h.Turning >= float64(after) {
		h.Unwell, h.Turning = !h.Unwell, 0
	}
}

func (h *Health) followUsual(s Sample) {
	h.Group, h.GroupSeconds = h.Group.Plus(s, 1), h.GroupSeconds+1
	if h.Group.Timed() < groupSize {
		return
	}
	mean, seconds := h.Group.QuickSeconds/h.Group.Quick, h.GroupSeconds
	isMostlyQuick := h.Group.Quick >= 0.9*h.Group.Timed()
	hasNoQueue := isMostlyQuick && mean*h.Group.Requests/seconds < lightLoad
	switch {
	case h.Group.Quick == 0:
	case h.Usual == 0 || hasNoQueue:
		h.Usual = (cmp.Or(h.Usual, mean) + mean) / 2
	case mean < h.Usual:
		// Far below, what had been learned was an overload or a cold start.
		h.Usual = min(h.Usual*(1-usualStep*(1-usualQuantile)), (h.Usual+1.2*mean)/2)
	case isMostlyQuick:
		h.Usual *= 1 + usualStep*usualQuantile
	}
	h.Group, h.GroupSeconds = Sample{}, 0
}

// BadShares returns the shares of responses that were slow, and that failed.
func (h *Health) BadShares() (slow, failed float64) {
	bad := h.Recent.Slow + h.Recent.Failed
	// One client can have one bad response in each mutedFor, and those are not held against the backend.
	counted := bad - 1/(1-math.Exp(-mutedFor.Seconds()/max(h.Memory, shortestMemory)))
	if counted <= 0 {
		return 0, 0
	}
	share := counted / (counted + h.Recent.Quick + 1)
	return share * h.Recent.Slow / bad, share * h.Recent.Failed / bad
}

// Latency is the mean of the quick responses.
func (h *Health) Latency() time.Duration {
	if h.Recent.Quick == 0 {
		return 0
	}
	return time.Duration(h.Recent.QuickSeconds / h.Recent.Quick * float64(time.Second))
}

// RequestRate is the requests a second.
func (h *Health) RequestRate() float64 { return h.Recent.Requests / max(1, h.Seconds) }

// MeanStay is the seconds that those who make requests have been inside.
func (h *Health) MeanStay() float64 { return h.Recent.StaySeconds / (h.Recent.Quick + 1) }

// HasLightLoad reports whether any backend could take more, even one with a single worker.
func (h *Health) HasLightLoad() bool { return h.RequestRate()*h.Usual < lightLoad }
