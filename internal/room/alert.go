package room

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

const (
	// An alert clears when the queue has stayed below this share of the threshold for this long.
	clearShare = 0.8
	clearAfter = 10 * time.Second

	webhookTimeout = 5 * time.Second
	webhookTries   = 3
	webhookPause   = 5 * time.Second
	// pendingAlerts bounds what waits for a slow receiver.
	pendingAlerts = 16
)

// backlogAlert belongs to the room's watch goroutine.
type backlogAlert struct {
	on       bool
	lastHigh admission.Time
	// Event handlers and the webhook can each be slow, so each has a goroutine that keeps its order.
	events, posts chan func()
}

func newBacklogAlert() *backlogAlert {
	a := &backlogAlert{events: make(chan func(), pendingAlerts), posts: make(chan func(), pendingAlerts)}
	for _, jobs := range []chan func(){a.events, a.posts} {
		go func() {
			for job := range jobs {
				job()
			}
		}()
	}
	return a
}

func (a *backlogAlert) stop() {
	close(a.events)
	close(a.posts)
}

func (a *backlogAlert) check(at admission.Time, s *state, status *Status) (on bool) {
	enabled := s.BacklogAlert > 0 && s.Mode == settings.Active
	if enabled && float64(status.Waiting) >= clearShare*float64(s.BacklogAlert) {
		a.lastHigh = at
	}
	switch {
	case !a.on && enabled && status.Waiting >= s.BacklogAlert:
		a.on = true
		s.host.Log.Warn("backlog: the queue has reached backlog_alert", zap.Int("waiting", status.Waiting), zap.Int("threshold", s.BacklogAlert))
		a.announce(s, status, "waiting_room_backlog", "Waiting room %s on %s: %d waiting, which reaches the alert level of %d.")
	case a.on && (!enabled || at.Sub(a.lastHigh) >= clearAfter):
		a.on = false
		s.host.Log.Info("backlog cleared", zap.Int("waiting", status.Waiting), zap.Int("threshold", s.BacklogAlert))
		a.announce(s, status, "waiting_room_backlog_cleared", "Waiting room %s on %s: the backlog alert is over, with %d waiting and an alert level of %d.")
	}
	return a.on
}

func (a *backlogAlert) announce(s *state, status *Status, event, format string) {
	data := map[string]any{"room": status.Name, "waiting": status.Waiting, "threshold": s.BacklogAlert, "eta_seconds": status.ETASeconds}
	body := maps.Clone(data)
	body["event"], body["text"] = event, fmt.Sprintf(format, status.Name, hostName(), status.Waiting, s.BacklogAlert)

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

// A redirect would turn the POST into a GET, and the alert would seem delivered.
var webhookClient = &http.Client{Timeout: webhookTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func postWithRetries(webhook string, body map[string]any) error {
	raw, err := json.Marshal(body)
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		again, err := post(webhook, raw)
		if !again || try == webhookTries {
			return err
		}
		time.Sleep(webhookPause)
	}
}

func post(webhook string, body []byte) (again bool, err error) {
	response, err := webhookClient.Post(webhook, "application/json", bytes.NewReader(body))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		// The URL is a secret. After a timeout the alert may have arrived, and must not come twice.
		return !withURL.Timeout(), withURL.Err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests, fmt.Errorf("status %d", response.StatusCode)
	}
	return false, nil
}
