package advice

import (
	"slices"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/history"
)

const (
	// levels is how many equal bands the load is cut into.
	levels = 60
	// A band with fewer responses is no evidence.
	leastResponses = 20

	// Clear trouble is latency this many times the light load's, and this much more;
	// or this share more of errors.
	slowFactor, slowByMS = 1.5, 20
	failingShare         = 0.02
	// The knee is where the first signs of that trouble begin.
	firstSlowFactor   = 1.07
	firstFailingShare = 0.004
)

// band is the backend's health at one level of load.
type band struct {
	load      float64
	latencyMS float64 // the median of its points, so that a passing incident does not count
	errors    float64 // share
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func medianOf[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return median(values)
}

// bandsOf returns the bands that have enough evidence, from the lightest load up.
func bandsOf(points []history.Point, load func(history.Point) int) (bands []band) {
	peak := 0
	for _, p := range points {
		peak = max(peak, load(p))
	}
	var grouped [levels][]history.Point
	for _, p := range points {
		level := load(p) * levels / (peak + 1)
		grouped[level] = append(grouped[level], p)
	}
	for _, group := range grouped {
		responses, errors := 0, 0
		for _, p := range group {
			responses, errors = responses+p.Responses, errors+p.Errors
		}
		if responses >= leastResponses {
			bands = append(bands, band{
				load:      medianOf(group, func(p history.Point) float64 { return float64(load(p)) }),
				latencyMS: medianOf(group, func(p history.Point) float64 { return p.LatencyMS }),
				errors:    float64(errors) / float64(responses),
			})
		}
	}
	return bands
}

func typical(bands []band) band {
	return band{
		load:      medianOf(bands, func(b band) float64 { return b.load }),
		latencyMS: medianOf(bands, func(b band) float64 { return b.latencyMS }),
		errors:    medianOf(bands, func(b band) float64 { return b.errors }),
	}
}

func lightLoad(bands []band) band { return typical(bands[:(len(bands)+3)/4]) }

// findKnee returns the last band before the backend began to suffer, and a band from past that.
func findKnee(bands []band) (healthy, suffering band, found bool) {
	light := lightLoad(bands)
	suffers := func(b band) bool {
		return b.latencyMS > max(slowFactor*light.latencyMS, light.latencyMS+slowByMS) || b.errors > light.errors+failingShare
	}
	// Trouble that load causes gets no better with more of it. So it is the run of bands
	// up to the top in which those that suffer most outnumber those that do not.
	first, best := 0, 0
	for i, balance := len(bands)-1, 0; i > 0; i-- {
		if !suffers(bands[i]) {
			balance--
		} else if balance++; balance > best {
			first, best = i, balance
		}
	}
	if best == 0 {
		return band{}, band{}, false
	}

	expected := latencyTrend(bands[:(first*3+4)/5])
	last := first - 1
	for last > 0 && (bands[last].latencyMS > firstSlowFactor*expected(bands[last].load) || bands[last].errors > 1.5*light.errors+firstFailingShare) {
		last--
	}
	return bands[last], typical(bands[first:]), true
}

// latencyTrend is a line through the medians of the lower and upper half, since
// latency can drift up a little with load long before any knee.
func latencyTrend(bands []band) func(load float64) float64 {
	low, high := typical(bands[:(len(bands)+1)/2]), typical(bands[len(bands)/2:])
	slope := 0.0
	if high.load > low.load {
		slope = max(0, (high.latencyMS-low.latencyMS)/(high.load-low.load))
	}
	return func(load float64) float64 { return high.latencyMS + slope*(load-high.load) }
}
