// Package advice proposes a capacity and a surge from a room's history and the
// backend's health in it. It never applies anything.
package advice

import (
	"fmt"
	"slices"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe/history"
)

// The states of an Assessment.
const (
	Off      = "off"
	Learning = "learning"
	Proposal = "proposal"
)

const (
	leastTraffic = 10 * time.Minute
	// leastLoad keeps a handful of visitors from being proposed as a limit.
	leastLoad = 20
	// margin puts a proposal below the knee, which is itself only an estimate.
	margin = 0.93
	// atLimit is the share of a limit from which the room, not the crowd, set the load.
	atLimit = 0.95
	// Past either of these a backend is unwell, whatever it was before.
	unwellShare, unwellMS = 0.03, 2000
	// widestGap is the most by which the loads seen on either side of a knee may differ.
	widestGap = 1.25
)

// Assessment is the advice on one option.
type Assessment struct {
	State string `json:"state"`
	// Value is nil unless the state is Proposal.
	Value  *int   `json:"value"`
	Reason string `json:"reason"`
}

// Advice assesses each option on its own.
type Advice struct {
	Capacity Assessment `json:"capacity"`
	Surge    Assessment `json:"surge"`
}

// WhileOff is the advice of a room that observes nothing.
func WhileOff() Advice {
	off := Assessment{State: Off, Reason: "The room is off. Set the mode to monitor, and it learns without delaying anyone."}
	return Advice{off, off}
}

// Limits are those in force. Zero is none, as in a rehearsal.
type Limits struct{ Capacity, Surge int }

type subject struct {
	option, unit string
	load         func(history.Point) int
	limit        int
}

// Assess looks for the load past which the backend suffers.
func Assess(points []history.Point, limits Limits) Advice {
	points = slices.DeleteFunc(slices.Clone(points), func(p history.Point) bool { return p.Responses == 0 })
	capacity, knee := assess(points, subject{"capacity", "visitors", func(p history.Point) int { return p.Inside }, limits.Capacity})
	if knee > 0 {
		// What too many visitors did must not be blamed on how fast they came.
		points = slices.DeleteFunc(points, func(p history.Point) bool { return p.Inside > knee })
	}
	surge, _ := assess(points, subject{"surge", "new visitors a minute", func(p history.Point) int { return p.AdmittedPerMinute }, limits.Surge})
	return Advice{capacity, surge}
}

func assess(points []history.Point, s subject) (assessment Assessment, knee int) {
	var traffic time.Duration
	for _, p := range points {
		traffic += time.Duration(p.Seconds) * time.Second
	}
	bands := bandsOf(points, s.load)
	if traffic < leastTraffic || len(bands) == 0 {
		return learning("Seen %.0f min of traffic so far. It takes %.0f min, with at least %d responses at one level of load.",
			traffic.Truncate(time.Minute).Minutes(), leastTraffic.Minutes(), leastResponses), 0
	}
	if light := lightLoad(bands); light.unwell() {
		return learning("Even at %.0f %s, the lightest load seen, the backend had %s. Repair it, or lower %s until it recovers.", light.load, s.unit, light.health(), s.option), 0
	}
	if last, first, found := findKnee(bands); found {
		healthy, suffering := bands[last], typical(bands[first:])
		figures := fmt.Sprintf("Up to %.0f %s the backend had %s; at %.0f it had %s.", healthy.load, s.unit, healthy.health(), suffering.load, suffering.health())
		if next := bands[last+1].load; next > widestGap*healthy.load {
			return learning("%s The limit lies between %.0f and %.0f, where no load was seen: try a %s in between.", figures, healthy.load, next, s.option), int(healthy.load)
		}
		value := max(1, int(margin*healthy.load))
		return Assessment{Proposal, &value, fmt.Sprintf("%s The proposal keeps %.0f%% in reserve.", figures, 100*(1-margin))}, int(healthy.load)
	}

	top := sustained(bands)
	seen := fmt.Sprintf("The limit was not found: at %.0f %s, the most seen for a minute, the backend had %s.", top.load, s.unit, top.health())
	switch {
	case top.unwell():
		return learning("%s That is no level to stay at, but it is not yet clear that load is the cause.", seen), 0
	case s.limit > 0 && top.load >= atLimit*float64(s.limit):
		return learning("%s The room's %s held the load there; raise it by a tenth at a time to find out.", seen, s.option), 0
	case top.load < leastLoad:
		return learning("%s That is too few to propose from.", seen), 0
	}
	return Assessment{Proposal, new(int(top.load)), seen + " That much is proven, and the backend may take more."}, 0
}

func learning(format string, args ...any) Assessment {
	return Assessment{State: Learning, Reason: fmt.Sprintf(format, args...)}
}

func (b band) health() string {
	return fmt.Sprintf("%.1f%% errors and a latency of %.0f ms", 100*b.errors, b.latencyMS)
}

func (b band) unwell() bool { return b.errors > unwellShare || b.latencyMS > unwellMS }
