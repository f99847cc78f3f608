// Package autopilot decides how fast a room gives seats, so that its backend runs just below its limit.
//
// A [Pilot] keeps a limit on the requests a second that the backend is sent. It gives seats in proportion to
// what is left of that, since a newcomer's first requests follow at once and can be stopped at once, while an
// insider's go on for a whole stay. The limit grows while the backend is calm, and shrinks under strain.
//
// A [Driver] feeds the pilot each second, and shares it between nodes. Time is an argument throughout.
package autopilot

import (
	"math"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/backend"
)

// Strain is 1 where the backend is as busy as it should get.
const (
	// A queue may add so much of the usual latency, but only so much of what max_latency leaves.
	queueOfUsual, queueOfSpare = 0.6, 0.125
	leastQueue                 = 0.01 // seconds
	// Each of these shares of the responses adds 1.
	slowShare, failedShare = 0.02, 0.015
	// Below calm the limit grows ever faster. From stopAt, no seat is given.
	calm, stopAt = 0.4, 2.5
)

// The limit, in requests a second, and its change in a second.
const (
	firstLimit, leastLimit = 4, 1
	// fastestGrowth is divided by a newcomer's weight: the sooner seats turn into lasting load, the more care it takes.
	fastestGrowth, slowestGrowth = 0.1, 0.002
	searchingGrowth              = 0.025 // at least, so that a cold start is over in about two minutes
	growthDoublesIn              = 30    // seconds
	shrinking                    = 0.005
	// The limit grows only while so much of it is in use, since a quiet site proves nothing.
	inUse = 0.7
	// After so many seconds below that share, all is learned anew: the next crowd may want other pages.
	quietShare, forgetAfter = 0.3, 600
)

const (
	// damping counts a newcomer's requests high, because a seat is taken some seconds after it is given.
	damping = 1.5
	// The first strain comes while the crowd is new, and its later pages may cost more. So the limit
	// drops to this share of the load, and stays until twice the crowd's mean time inside has passed.
	newCrowdShare = 0.7
	// That time need never pass if people stay for long, so there is a limit, in seconds.
	longestWatch = 480
	// A backend that is down, and that no insider is trying, gets one visitor in so many seconds.
	probeEvery = 10
	// usualRateMemory is the seconds over which the rate is averaged for the estimated wait.
	usualRateMemory = 180
)

// Pilot is the controller's state. Its fields are exported only to be shared. The zero value is about to start.
type Pilot struct {
	Phase         Phase
	Limit, Growth float64
	// Rate is the seats given a second, and Rates over RateSeconds its fading mean.
	Rate, Rates, RateSeconds float64
	// Early over Entries is the requests that a newcomer makes within backend.Settling. Both fade.
	Early, Entries float64
	// These count seconds: since the start, since the first strain, and of quiet.
	Running, Watched, Quiet float64
}

// Phase is how far a pilot has come.
type Phase uint8

const (
	searching Phase = iota // for the backend's limit
	watching               // what a new crowd will do
	holding
)

// Step takes one second's sample, which the health has already been given.
func (p *Pilot) Step(s backend.Sample, h *backend.Health, maxLatency time.Duration) {
	const keep = 0.98
	p.Early, p.Entries, p.Running = p.Early*keep+s.Early, p.Entries*keep+s.Entries, p.Running+1
	if h.Down {
		p.Phase, p.Rate = holding, 0 // an outage does not show where the limit is, so there is no crowd to watch
		if h.Silence > probeEvery {
			p.Rate = 1.0 / probeEvery
		}
		return
	}
	strain := strainOf(h, maxLatency)
	p.moveLimit(h, strain)

	wanted := max(0, p.Limit-h.RequestRate()) / p.weight() * min(max((stopAt-strain)/(stopAt-1), 0), 1)
	p.Rate = min(wanted, 1+max(1.3*p.Rate, p.usualRate())) // never all at once
	const fade = 1 - 1.0/usualRateMemory
	p.Rates, p.RateSeconds = p.Rates*fade+p.Rate, p.RateSeconds*fade+1
}

func (p *Pilot) usualRate() float64 { return p.Rates / max(1, p.RateSeconds) }

// weight is how much of the limit one seat a second takes. Until newcomers have been seen, each makes two requests.
func (p *Pilot) weight() float64 { return damping * max(1, (p.Early+10)/(p.Entries+5)) }

func (p *Pilot) moveLimit(h *backend.Health, strain float64) {
	load := h.RequestRate()
	used := load + p.weight()*h.Recent.Entries/h.Seconds
	p.Quiet++
	if used >= quietShare*p.Limit {
		p.Quiet = 0
	}
	if p.Limit == 0 || p.Quiet > forgetAfter {
		p.Phase, p.Limit, p.Watched, p.Quiet = searching, max(firstLimit, load), 0, 0
	}
	switch {
	case strain > 1:
		p.backOff(h, strain)
	case p.Phase == watching:
		p.Watched++
		if p.Watched > min(max(2*h.MeanStay(), backend.Settling.Seconds()), longestWatch) {
			p.Phase = holding
		}
	case h.Silence < 3 && used > inUse*p.Limit:
		p.adjustGrowth(h, strain)
		p.Limit = max(p.Limit*(1+p.Growth*(1-strain)), load)
	}
	p.Limit = max(p.Limit, leastLimit)
}

func (p *Pilot) backOff(h *backend.Health, strain float64) {
	load := h.RequestRate()
	crowdIsNew := h.MeanStay() < p.Running // which it is not after a restart
	switch {
	case p.Phase == searching && crowdIsNew:
		p.Phase, p.Limit = watching, min(p.Limit, newCrowdShare*load)
	case p.Phase == searching || p.Growth > 8*slowestGrowth: // the limit has run ahead of the load
		p.Phase, p.Limit = holding, min(p.Limit, 1.1*load)
	case p.Limit > load:
		p.Limit *= 1 - shrinking*min(strain-1, 2)
	}
	p.Growth = slowestGrowth
}

func (p *Pilot) adjustGrowth(h *backend.Health, strain float64) {
	fastest := fastestGrowth / p.weight()
	switch {
	case p.Phase == searching && h.HasLightLoad():
		p.Growth = fastestGrowth
	case p.Phase == searching:
		p.Growth = max(fastest, searchingGrowth)
	case strain < calm:
		p.Growth = min(fastest, p.Growth*math.Exp2(1.0/growthDoublesIn))
	default:
		p.Growth = max(slowestGrowth, 0.9*p.Growth)
	}
}

func strainOf(h *backend.Health, maxLatency time.Duration) float64 {
	slow, failed := h.BadShares()
	return queueStrain(h, maxLatency) + slow/slowShare + failed/failedShare
}

func queueStrain(h *backend.Health, maxLatency time.Duration) float64 {
	if h.Usual == 0 {
		return 0
	}
	allowed := max(leastQueue, min(queueOfUsual*h.Usual, queueOfSpare*(maxLatency.Seconds()-h.Usual)))
	certainty := h.Recent.Quick / (h.Recent.Quick + 10)
	return max(0, h.Latency().Seconds()-h.Usual) / allowed * certainty
}
