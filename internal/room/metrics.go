package room

import (
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

const metricPrefix = "caddy_waiting_room_"

// counters live with the room, because Caddy's registry is new on each load.
type counters struct {
	admissions, ticketsRejected atomic.Uint64
	// Both maps are filled by init, and only read after.
	refusals map[admission.Outcome]*atomic.Uint64
	bypasses map[Exemption]*atomic.Uint64
	waits    prometheus.Histogram

	// Of tables that a change of mode has ended.
	carrying sync.Mutex
	carried  admission.Totals
}

func (c *counters) init(room string) {
	c.refusals = map[admission.Outcome]*atomic.Uint64{
		admission.Waiting: {}, admission.Full: {}, admission.Limited: {}, admission.Paused: {}, admission.Closed: {},
		admission.NotOpen: {}, admission.Unavailable: {},
	}
	c.bypasses = map[Exemption]*atomic.Uint64{Bypassed: {}, Bot: {}, FailedOpen: {}}
	c.waits = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: metricPrefix + "wait_seconds", Help: "Time from first contact to entry, including those who walked in.",
		ConstLabels: prometheus.Labels{"room": room},
		Buckets:     []float64{1, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200},
	})
}

func (c *counters) count(verdict *admission.Verdict, purpose admission.Purpose) {
	if verdict.Entered {
		c.admissions.Add(1)
		c.waits.Observe(max(0, verdict.Claim.Entered.Sub(verdict.Claim.Joined).Seconds()))
	} else if verdict.Outcome != admission.Admitted && purpose != admission.Poll {
		c.refusals[verdict.Outcome].Add(1)
	}
}

func addTotals(a, b admission.Totals) admission.Totals {
	return admission.Totals{Abandoned: a.Abandoned + b.Abandoned, MissedTurns: a.MissedTurns + b.MissedTurns}
}

func (c *counters) carryOverLocked(ended admission.Totals) { c.carried = addTotals(c.carried, ended) }

func (r *Room) totals() admission.Totals {
	r.counters.carrying.Lock()
	defer r.counters.carrying.Unlock()
	if tables := r.current().tables; tables != nil {
		return addTotals(r.counters.carried, tables.Totals())
	}
	return r.counters.carried
}

// Collect sends the room's metrics.
func (r *Room) Collect(out chan<- prometheus.Metric) {
	if !r.Started() {
		return
	}
	c, totals := &r.counters, r.totals()
	status, err := r.Status()
	if err != nil {
		return
	}
	send := func(kind prometheus.ValueType, name, help string, value float64, label ...string) {
		labels := prometheus.Labels{"room": r.name}
		if len(label) == 2 {
			labels[label[0]] = label[1]
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(metricPrefix+name, help, nil, labels), kind, value)
	}
	gauge := func(name, help string, value int, label ...string) {
		send(prometheus.GaugeValue, name, help, float64(value), label...)
	}
	counter := func(name, help string, value uint64, label ...string) {
		send(prometheus.CounterValue, name, help, float64(value), label...)
	}

	gauge("inside", "Visitors who hold a seat.", status.Inside)
	gauge("called", "Seats reserved for a waiter whose turn has come.", status.Called)
	gauge("waiting", "Rows in the queue.", status.Waiting)
	gauge("capacity", "The capacity in force.", status.Capacity)
	gauge("eta_seconds", "The estimated wait for a newcomer.", status.ETASeconds)
	gauge("opens_in_seconds", "The time until opens_at, or 0.", status.OpensInSeconds)
	gauge("mode", "1 for the mode in force.", 1, "mode", string(status.Mode))
	gauge("gate", "1 for the gate in force.", 1, "gate", string(status.Gate))
	if status.Rehearsal != nil {
		gauge("population", "Visitors in a rehearsal.", status.Population)
		gauge("would_queue", "Visitors in a rehearsal who would be waiting.", status.WouldQueue)
	}
	if store := status.Store; store != nil {
		gauge("store_up", "1 while this node reaches the store.", map[bool]int{true: 1}[store.Up])
		gauge("store_nodes", "Nodes that share the room.", store.Nodes)
		gauge("store_warnings", "Problems with the store's set-up, such as nodes that differ.", len(store.Warnings))
	}

	counter("admissions_total", "Visitors who took a seat.", c.admissions.Load())
	counter("abandonments_total", "Places lost through silence.", totals.Abandoned)
	counter("missed_turns_total", "Turns that were not taken.", totals.MissedTurns)
	counter("tickets_rejected_total", "Requests whose cookie did not verify.", status.TicketsRejected)
	for outcome, n := range c.refusals {
		counter("refusals_total", "Requests, other than polls, that were not let in.", n.Load(), "status", string(outcome))
	}
	for why, n := range c.bypasses {
		counter("bypasses_total", "Requests that passed uncounted.", n.Load(), "reason", string(why))
	}
	out <- c.waits
}
