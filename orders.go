package waitingroom

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// roomHeader holds the status in a room's own answers, and orders in a backend's.
const roomHeader = "Waiting-Room"

// roomStatuses are the header's values in a room's own answers. That room may stand behind this one.
var roomStatuses = []admission.Outcome{
	admission.Admitted, admission.Waiting, admission.NotOpen, admission.Paused, admission.Closed, admission.Full, admission.Limited, admission.Unavailable,
}

// orders are what a backend says in the response header Waiting-Room.
type orders struct {
	leave bool
	keep  time.Duration
}

// parseOrders also returns the last part that was wrong. Too long a time is cut to the limit, since a payment may depend on it.
func parseOrders(lines []string) (o orders, wrong error) {
	for order := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		name, value, hasValue := strings.Cut(strings.ToLower(order), "=")
		keep, _ := caddy.ParseDuration(strings.Trim(value, `" `))
		switch name = strings.TrimSpace(name); {
		case name == "leave" && !hasValue:
			o.leave = true
		case name == "extend" && keep > admission.MaxKeep:
			o.keep, wrong = admission.MaxKeep, fmt.Errorf("%.100q is taken as extend=1h, which is the most", order)
		case name == "extend" && keep >= time.Second:
			o.keep = max(o.keep, keep)
		default:
			wrong = fmt.Errorf("%.100q is ignored: want leave, or extend= and a duration from 1s to 1h, such as extend=15m", order)
		}
	}
	return o, wrong
}

// takeOrders strips the header, and has every room that admitted the request obey it.
func (v *visit) takeOrders(header http.Header) {
	lines := header[roomHeader]
	if lines == nil || len(lines) == 1 && slices.Contains(roomStatuses, admission.Outcome(lines[0])) {
		return
	}
	delete(header, roomHeader)
	given, wrong := parseOrders(lines)
	if wrong != nil {
		v.handler.app.headerWarnings.warn(v.handler.app.log, wrong)
	}
	for each := v.req.firstVisit(); each != nil; each = each.next {
		if given.leave {
			each.leaves = false // or the matcher would end the stay a second time
			each.amend(admission.Leave, 0)
		} else if given.keep > 0 {
			each.amend(admission.Extend, given.keep)
		}
	}
}

// headerWarnings keeps a backend that errs in every response from flooding the log.
type headerWarnings struct {
	mu      sync.Mutex
	since   time.Time
	written int
}

func (w *headerWarnings) warn(log *zap.Logger, wrong error) {
	const perMinute = 20
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.since) >= time.Minute {
		w.since, w.written = time.Now(), 0
	}
	if w.written++; w.written <= perMinute {
		log.Warn("malformed Waiting-Room header from the backend", zap.Error(wrong))
	}
}
