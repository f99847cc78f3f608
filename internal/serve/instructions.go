package serve

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// roomHeader holds the status in a room's own answers, and instructions in a backend's.
const roomHeader = "Waiting-Room"

// instructions are what a backend asks for in the response header Waiting-Room.
type instructions struct {
	leave bool
	keep  time.Duration
}

// parseInstructions also returns the last part that was wrong.
// Too long a time is cut to the limit, since a payment may depend on it.
func parseInstructions(lines []string) (asked instructions, wrong error) {
	for part := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		name, value, hasValue := strings.Cut(strings.ToLower(part), "=")
		name = strings.TrimSpace(name)
		keep, _ := caddy.ParseDuration(strings.Trim(value, `" `))
		switch {
		case name == "leave" && !hasValue:
			asked.leave = true
		case name == "extend" && keep > admission.MaxKeep:
			asked.keep = admission.MaxKeep
			wrong = fmt.Errorf("%.100q is taken as extend=1h, which is the most", part)
		case name == "extend" && keep >= time.Second:
			asked.keep = max(asked.keep, keep)
		default:
			wrong = fmt.Errorf(
				"%.100q is ignored: want leave, or extend= and a duration from 1s to 1h, such as extend=15m", part)
		}
	}
	return asked, wrong
}

// isFromARoom reports whether the header is a status, as from another room that stands behind this one.
func isFromARoom(lines []string) bool {
	return len(lines) == 1 && slices.Contains(admission.Outcomes(), admission.Outcome(lines[0]))
}

// followInstructions strips the header, and has every room that admitted the request obey it.
func (v *visit) followInstructions(header http.Header) {
	lines := header[roomHeader]
	if lines == nil || isFromARoom(lines) {
		return
	}
	delete(header, roomHeader)
	asked, wrong := parseInstructions(lines)
	if wrong != nil {
		v.handler.Warnings.malformedHeader(wrong)
	}
	for _, each := range v.trail.visits {
		if asked.leave {
			each.leaves = false // or the matcher would end the stay a second time
			each.amend(admission.Leave, 0)
		} else if asked.keep > 0 {
			each.amend(admission.Extend, asked.keep)
		}
	}
}
