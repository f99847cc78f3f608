package room

import (
	"math"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/advice"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/history"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// Status is a room's state, as the admin API gives it.
type Status struct {
	Name               string        `json:"name"`
	Mode               settings.Mode `json:"mode"`
	Gate               Gate          `json:"gate"`
	Capacity           int           `json:"capacity"`
	Surge              int           `json:"surge"`
	Inside             int           `json:"inside"`
	Called             int           `json:"called"`
	Active             int           `json:"active"`
	Waiting            int           `json:"waiting"`
	AdmittedLastMinute int           `json:"admitted_last_minute"`
	ETASeconds         int           `json:"eta_seconds"`
	TicketsOut         int           `json:"tickets_out"`
	TicketsRejected    uint64        `json:"tickets_rejected"`
	RejectedLastMinute uint64        `json:"tickets_rejected_last_minute"`
	ConditionalPages   int           `json:"conditional_pages"`
	// HoldSeconds is how much longer nobody is admitted, while the tables fill again after a restart or an outage.
	HoldSeconds int `json:"hold_seconds"`
	// OpensAt is there until that time has come. NotOpen says that the room already holds everyone for it.
	OpensAt        time.Time `json:"opens_at,omitzero"`
	OpensInSeconds int       `json:"opens_in_seconds,omitempty"`
	NotOpen        bool      `json:"not_open,omitempty"`
	// Backlog says that the backlog alert is on.
	Backlog bool `json:"backlog"`
	// Rehearsal is nil unless the mode is monitor.
	*Rehearsal
	// Store is nil for a room in memory. While it is down, the figures are the last that were known.
	Store *StoreStatus `json:"store,omitempty"`
}

// Rehearsal is what an active room would be doing.
type Rehearsal struct {
	Population int  `json:"population"`
	WouldAdmit int  `json:"would_admit"`
	WouldQueue int  `json:"would_queue"`
	Saturated  bool `json:"saturated"`
}

// Status returns the room's state.
func (r *Room) Status() (Status, error) { return r.statusOf(r.current()) }

func (r *Room) statusOf(s *state) (Status, error) {
	var counts admission.Status
	if s.tables != nil {
		var err error
		if counts, err = s.tables.Status(now()); err != nil {
			return Status{}, err
		}
	}
	status := Status{
		Name: r.name, Mode: s.Mode, Gate: s.live.gate(), Capacity: s.Capacity, Surge: s.Surge,
		Inside: counts.Inside, Called: counts.Called, Active: counts.Inside + counts.Called, Waiting: counts.Waiting,
		AdmittedLastMinute: counts.AdmittedLastMinute, ETASeconds: WholeSeconds(counts.Wait),
		TicketsOut: counts.TicketsOut, TicketsRejected: r.counters.ticketsRejected.Load(),
		RejectedLastMinute: r.rejectedLastMinute.Load(), Backlog: r.alerting.Load(),
		HoldSeconds: WholeSeconds(counts.Hold),
	}
	if at := s.now(); at < s.OpensAt {
		status.OpensAt, status.OpensInSeconds = s.OpensAt.UTC(), WholeSeconds(s.OpensAt.Sub(at))
		if status.NotOpen = s.Mode == settings.Active && s.IsEarly(at); status.NotOpen {
			status.ETASeconds += status.OpensInSeconds
		}
	}
	for _, use := range s.config.Uses {
		for _, rule := range use.Pages {
			if rule.Match != "" {
				status.ConditionalPages++
			}
		}
	}
	if s.cluster != nil {
		status.Store = s.cluster.status(s)
	}
	if s.Mode == settings.Monitor {
		status.Rehearsal = &Rehearsal{counts.Population, counts.WouldAdmit, counts.Population - counts.WouldAdmit, counts.Saturated}
	}
	return status, nil
}

// WholeSeconds rounds a wait up, so that it is zero only if there is none.
func WholeSeconds(wait time.Duration) int { return int(math.Ceil(wait.Seconds())) }

// History returns the points from a time on.
func (r *Room) History(since time.Time) []history.Point { return r.history.Points(since) }

// Advice proposes a capacity and a surge.
func (r *Room) Advice() advice.Advice {
	var limits advice.Limits
	switch s := r.current(); s.Mode {
	case settings.Off:
		return advice.WhileOff()
	case settings.Active:
		limits = advice.Limits{Capacity: s.Capacity, Surge: s.Surge}
	}
	return advice.Assess(r.History(time.Time{}), limits)
}

// Use describes in words one place where the config uses a room.
type Use struct {
	Match  string     `json:"match"`
	Bypass []string   `json:"bypass"`
	Leave  []string   `json:"leave"`
	Extend []string   `json:"extend"`
	Pages  []PageRule `json:"pages"`
}

// PageRule is a page that could be loaded. The fallback has no Match.
type PageRule struct {
	Match string `json:"match,omitempty"`
	Page  string `json:"page"`
}

// Uses returns where the config uses the room.
func (r *Room) Uses() []Use { return append([]Use{}, r.current().config.Uses...) }
