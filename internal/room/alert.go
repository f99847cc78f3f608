package room

import (
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

const (
	// An alert clears when the queue has stayed below this share of the threshold for this long.
	clearShare = 0.8
	clearAfter = 10 * time.Second

	// pendingAlerts bounds what waits for a slow receiver.
	pendingAlerts = 16
)

// alerts belongs to the room's watch goroutine.
type alerts struct {
	lastHigh  admission.Time
	storeDown bool
	// Event handlers and the webhook can each be slow, so each has a goroutine that keeps its order.
	events, posts chan func()
}

func newAlerts() *alerts {
	a := &alerts{events: make(chan func(), pendingAlerts), posts: make(chan func(), pendingAlerts)}
	for _, jobs := range []chan func(){a.events, a.posts} {
		go func() {
			for job := range jobs {
				job()
			}
		}()
	}
	return a
}

func (a *alerts) stop() {
	close(a.events)
	close(a.posts)
}

func (a *alerts) checkBacklog(at admission.Time, s *state, status *Status, alerting *atomic.Bool) {
	enabled := s.BacklogAlert > 0 && s.Mode == settings.Active
	// While tables are made again, the queue is short only because people have yet to come back.
	if enabled && (float64(status.Waiting) >= clearShare*float64(s.BacklogAlert) || status.HoldSeconds > 0) {
		a.lastHigh = at
	}
	on := enabled && (status.Waiting >= s.BacklogAlert || alerting.Load() && at.Sub(a.lastHigh) < clearAfter)
	if on == alerting.Load() {
		return
	}
	first := true
	if s.cluster != nil {
		var err error
		if first, err = s.cluster.node.SetAlerting(at, on); err != nil {
			return
		}
	}
	if alerting.Store(on); !first {
		return
	}
	data := map[string]any{"room": status.Name, "waiting": status.Waiting, "threshold": s.BacklogAlert, "eta_seconds": status.ETASeconds}
	fields := []zap.Field{zap.Int("waiting", status.Waiting), zap.Int("threshold", s.BacklogAlert)}
	if on {
		s.host.Log.Warn("backlog: the queue has reached backlog_alert", fields...)
		a.announce(s, "waiting_room_backlog", data, fmt.Sprintf("%d waiting, which reaches the alert level of %d.", status.Waiting, s.BacklogAlert))
	} else {
		s.host.Log.Info("backlog cleared", fields...)
		a.announce(s, "waiting_room_backlog_cleared", data, fmt.Sprintf("the backlog alert is over, with %d waiting and an alert level of %d.", status.Waiting, s.BacklogAlert))
	}
}

// checkStore speaks for this node alone: without the store it cannot know what the others have said.
func (a *alerts) checkStore(s *state, status *Status) {
	store := status.Store
	switch {
	case store == nil:
		a.storeDown = false
	case !a.storeDown && store.DownSeconds > 0: // one slow call is no outage
		a.storeDown = true
		s.host.Log.Error("the store is down; insiders go on, and on_store_error applies to the others after 5 s",
			zap.Stringer("store", s.config.Store), zap.String("on_store_error", store.OnError), zap.String("error", store.Error))
		a.announce(s, "waiting_room_store_down", map[string]any{"room": status.Name, "on_store_error": store.OnError, "error": store.Error},
			fmt.Sprintf("the store is down, and the room fails %s.", store.OnError))
	case a.storeDown && store.Up:
		a.storeDown = false
		s.host.Log.Info("the store is up again", zap.Stringer("store", s.config.Store))
		a.announce(s, "waiting_room_store_up", map[string]any{"room": status.Name}, "the store is up again.")
	}
}

func (a *alerts) announce(s *state, event string, data map[string]any, text string) {
	body := maps.Clone(data)
	body["event"], body["text"] = event, fmt.Sprintf("Waiting room %s on %s: %s", data["room"], hostName(), text)

	queue := func(jobs chan func(), job func()) {
		select {
		case jobs <- job:
		default:
			s.host.Log.Error("dropping an alert, because its receiver is too far behind", zap.String("event", event))
		}
	}
	queue(a.events, func() { s.host.Emit(event, data) })
	if s.config.AlertWebhook != "" {
		queue(a.posts, func() {
			if err := postWithRetries(s.config.AlertWebhook, body); err != nil {
				s.host.Log.Error("cannot deliver an alert to alert_webhook", zap.String("event", event), zap.Error(err))
			}
		})
	}
}
