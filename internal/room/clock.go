package room

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

var processStart = time.Now()

// now is the start time plus monotonic time, so that a step of the system clock
// expires no seat and reorders no line.
func now() admission.Time {
	return admission.Time(processStart.UnixNano()).Add(time.Since(processStart))
}

// now is the time on the clock that the tables and tickets go by.
func (s *state) now() admission.Time {
	if s.cluster != nil {
		return s.cluster.node.Now(now())
	}
	return now()
}
