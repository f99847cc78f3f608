package room

import (
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/history"
)

// timingGap spaces out the responses that are timed, so that nearly all on a busy site pay nothing for it.
const timingGap = 5 * time.Millisecond

// watch feeds the history and the alerts each second, until the room is closed.
func (r *Room) watch() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	alerts := newAlerts()
	defer alerts.stop()
	var rejected [60]uint64 // the count as it was in each of the last seconds
	for second := 0; ; second++ {
		select {
		case <-r.closed:
			return
		case <-ticker.C:
		}
		s := r.current()
		status, err := r.statusOf(s)
		if err != nil || s == offState {
			continue
		}
		minuteAgo := &rejected[second%len(rejected)]
		r.rejectedLastMinute.Store(status.TicketsRejected - *minuteAgo)
		*minuteAgo = status.TicketsRejected
		if s.tables != nil && (status.Store == nil || status.Store.Up) {
			r.history.Add(now().UTC(), sampleOf(&status))
		}
		alerts.checkBacklog(now(), s, &status, &r.alerting)
		alerts.checkStore(s, &status)
	}
}

func sampleOf(status *Status) history.Sample {
	sample := history.Sample{Inside: status.Inside, Waiting: status.Waiting, Capacity: status.Capacity, AdmittedLastMinute: status.AdmittedLastMinute}
	if status.Rehearsal != nil {
		sample.Inside, sample.Waiting = status.Population, status.WouldQueue
	}
	return sample
}

// Timing measures one response of the backend.
type Timing struct {
	room  *Room
	began admission.Time
}

// timing returns nil for all but a few requests.
func (r *Room) timing(at admission.Time) *Timing {
	if due := r.nextTimed.Load(); int64(at) < due || !r.nextTimed.CompareAndSwap(due, int64(at.Add(timingGap))) {
		return nil
	}
	return &Timing{r, at}
}

// Done says that the backend has begun to answer, or has failed.
func (t *Timing) Done(failed bool) {
	response := history.Response(now().Sub(t.began), failed)
	if cluster := t.room.current().cluster; cluster != nil {
		cluster.addResponse(response)
	} else {
		t.room.history.AddResponses(response)
	}
}
