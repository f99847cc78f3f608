// Package clock is the time that rooms go by.
package clock

import (
	"math"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

var processStart = time.Now()

// Now is the start time plus monotonic time, so that a step of the system clock
// expires no seat and reorders no line.
func Now() admission.Time {
	return admission.Time(processStart.UnixNano()).Add(time.Since(processStart))
}

// Shown returns a time as the API gives it.
func Shown(t admission.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// WholeSeconds rounds a wait up, so that it is zero only if there is none.
func WholeSeconds(wait time.Duration) int { return int(math.Ceil(wait.Seconds())) }
