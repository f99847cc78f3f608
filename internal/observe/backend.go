package observe

import (
	"fmt"
	"math"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/autopilot"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe/history"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// BackendStatus is how the backend has answered in the last seconds, on all nodes together.
type BackendStatus struct {
	RequestsPerSecond float64 `json:"requests_per_second"`
	// LatencyMS is the mean of the responses within max_latency, and UsualLatencyMS what that is without a queue.
	LatencyMS      float64 `json:"latency_ms"`
	UsualLatencyMS float64 `json:"usual_latency_ms"`
	SlowShare      float64 `json:"slow_share"`
	FailedShare    float64 `json:"failed_share"`
	Unwell         bool    `json:"unwell"`
}

func (s *Status) describeBackend(rules *settings.Settings, driven *autopilot.State) {
	rounded := func(n float64) float64 { return math.Round(1000*n) / 1000 }
	health := &driven.Health
	slow, failed := health.BadShares()
	s.Backend = BackendStatus{
		RequestsPerSecond: rounded(health.RequestRate()),
		LatencyMS:         rounded(1000 * health.Latency().Seconds()),
		UsualLatencyMS:    rounded(1000 * health.Usual),
		SlowShare:         rounded(slow),
		FailedShare:       rounded(failed),
		Unwell:            health.Unwell && rules.Mode != settings.Off,
	}
	if s.Backend.Unwell {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the backend is unwell: many responses have failed or taken over %v",
			rules.Autopilot.MaxLatency))
	}

	s.Autopilot, s.EffectiveCapacity = rules.Autopilot.Mode, rules.Capacity
	switch {
	case s.Autopilot == autopilot.Off:
	case rules.Mode != settings.Active:
		s.AutopilotReason = "Autopilot does nothing until the mode is active."
	default:
		s.EffectiveCapacity = driven.Steering.EffectiveCapacity(rules.Autopilot, rules.Capacity)
		s.AutopilotReason = driven.Steering.Reason
	}
}

// CountResponse notes one of the backend's.
func (o *Observer) CountResponse(failed bool) {
	o.counters.responses.Add(1)
	if failed {
		o.counters.failures.Add(1)
	}
}

// Responses returns how many have been counted, and how many of them failed.
func (o *Observer) Responses() (all, failed uint64) {
	return o.counters.responses.Load(), o.counters.failures.Load()
}

// NoteLatency takes one of the responses that are timed.
func (o *Observer) NoteLatency(latency time.Duration, failed bool) {
	o.counters.latencies.Observe(latency.Seconds())
	o.timing.Lock()
	defer o.timing.Unlock()
	o.timed = o.timed.Plus(history.Response(latency, failed))
}

// TakeResponses returns what this node has timed since the last call.
func (o *Observer) TakeResponses() history.Responses {
	o.timing.Lock()
	defer o.timing.Unlock()
	taken := o.timed
	o.timed = history.Responses{}
	return taken
}

// AddResponses puts responses into the history: this node's, or in a cluster all nodes'.
func (o *Observer) AddResponses(responses history.Responses) { o.history.AddResponses(responses) }

// checkBackend leaves the announcing to the node that leads.
func (a *alerts) checkBackend(r *Reading) {
	b := &r.Backend
	hasChanged := b.Unwell != a.backendUnwell
	a.backendUnwell = b.Unwell
	if !hasChanged || !r.Leads {
		return
	}
	data := map[string]any{"failed_share": b.FailedShare, "slow_share": b.SlowShare, "latency_ms": b.LatencyMS}
	if b.Unwell {
		r.Log.Warn("the backend is unwell",
			zap.Float64("failed_share", b.FailedShare), zap.Float64("slow_share", b.SlowShare))
		a.announce(r, "waiting_room_backend_unwell", data, fmt.Sprintf(
			"the backend is unwell: %.0f%% of its responses fail, and %.0f%% are slow.", 100*b.FailedShare, 100*b.SlowShare))
	} else {
		r.Log.Info("the backend alert is over")
		a.announce(r, "waiting_room_backend_well", data, "the backend alert is over.")
	}
}
