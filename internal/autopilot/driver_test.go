package autopilot

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/backend"
)

var (
	began    = admission.Time(time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC).UnixNano())
	defaults = Options{Mode: On, MinCapacity: 10, MaxLatency: time.Second}
)

// nodes are a cluster in front of one backend.
type nodes struct {
	drivers []*Driver
	now     admission.Time
	terms   Terms
}

func newNodes(count int) *nodes {
	n := &nodes{now: began, terms: Terms{defaults, 1000, admission.Status{Inside: 100, Waiting: 500}}}
	for i := range count {
		n.drivers = append(n.drivers, NewDriver(began.Add(time.Duration(i))))
	}
	return n
}

// run has the last node alone get so many requests each second, from different visitors.
func (n *nodes) run(seconds, requests int, fail bool) {
	for range seconds {
		meter := &n.drivers[len(n.drivers)-1].Meter
		for i := range requests {
			at := n.now.Add(time.Duration(i) * 10 * time.Millisecond)
			request := backend.Request{Kind: backend.Page, Client: uint64(at) / 1e7, InStay: time.Minute}
			meter.Begin(at, request).Done(at.Add(5*time.Millisecond), fail)
		}
		n.now = n.now.Add(time.Second)
		for _, d := range n.drivers {
			d.Tick(n.now, n.terms)
		}
		for _, d := range n.drivers {
			var notes []json.RawMessage
			for _, other := range n.drivers {
				if note, _ := json.Marshal(other.Tell()); other != d {
					notes = append(notes, note)
				}
			}
			d.Hear(append(notes, json.RawMessage(`"from a later version"`)))
		}
	}
}

func (n *nodes) steering(t *testing.T) Steering {
	t.Helper()
	first, leads := n.drivers[0].State()
	for _, d := range n.drivers[1:] {
		if state, alsoLeads := d.State(); state != first || alsoLeads || !leads {
			t.Fatalf("the nodes differ: %+v and %+v", first, state)
		}
	}
	return first.Steering
}

func TestEveryNodesObservationsCountAndOneFigureHolds(t *testing.T) {
	n := newNodes(3)
	n.run(20, 50, false)
	before := n.steering(t)
	if before.Paused || before.Capacity <= 100 || !strings.HasPrefix(before.Reason, "Admitting more") {
		t.Errorf("got %+v", before)
	}
	n.run(5, 50, true)
	if got := n.steering(t); !got.Paused || got.Rate != noTurns {
		t.Errorf("with the backend down: %+v", got)
	}
	n.drivers = n.drivers[1:]
	n.run(2, 50, true)
	if got := n.steering(t); !got.Paused {
		t.Errorf("the next leader has forgotten: %+v", got)
	}
}

func TestBackendThatIsDownIsProbedOnceNobodyTriesIt(t *testing.T) {
	n := newNodes(1)
	n.run(5, 50, true)
	n.run(120, 0, false)
	if got := n.steering(t); !got.Paused || got.Rate != 1.0/probeEvery {
		t.Errorf("got %+v", got)
	}
	n.run(1, 1, false)
	if got := n.steering(t); got.Paused {
		t.Errorf("after a good answer: %+v", got)
	}
}

func TestQuietSiteProvesNothing(t *testing.T) {
	n := newNodes(1)
	n.terms.Counts.Waiting = 0
	n.run(3600, 2, false)
	if got := n.steering(t); got.Capacity > 110 || got.Rate != 0 || !strings.Contains(got.Reason, "quiet") {
		t.Errorf("got %+v", got)
	}
}

func TestSteeringOnlyTightensTheRules(t *testing.T) {
	for _, test := range []struct {
		steering    Steering
		given, want admission.Rules
	}{
		{Steering{}, admission.Rules{Capacity: 1000}, admission.Rules{Capacity: 10}},
		{Steering{}, admission.Rules{Capacity: 3}, admission.Rules{Capacity: 3}},
		{Steering{Capacity: 50, Rate: 4}, admission.Rules{Capacity: 40, Surge: 9}, admission.Rules{Capacity: 40, Surge: 9, AdmissionRate: 4}},
		{Steering{Capacity: 50, Rate: 4}, admission.Rules{Capacity: 90, AdmissionRate: 2}, admission.Rules{Capacity: 50, AdmissionRate: 2}},
	} {
		test.steering.Apply(defaults, &test.given)
		if test.given != test.want {
			t.Errorf("%+v: got %+v", test.steering, test.given)
		}
	}
}

func TestWaitGoesByTheUsualRate(t *testing.T) {
	rules, stopped := admission.Rules{Capacity: 1000}, Steering{Capacity: 101, Rate: noTurns, UsualRate: 10}
	if got := stopped.Wait(rules, 599, 24*time.Hour).Round(time.Second); got != 60*time.Second {
		t.Errorf("got %v", got)
	}
	atCeiling := Steering{Capacity: 1030, Rate: 10, UsualRate: 10}
	if got := atCeiling.Wait(rules, 599, 5*time.Minute); got != 5*time.Minute {
		t.Errorf("at the ceiling: got %v", got)
	}
}

// Insiders who never leave keep the load up, and must not keep a backend that is well from new visitors.
func TestAdmissionsResumeAmongInsidersWhoStay(t *testing.T) {
	for name, test := range map[string]struct {
		trouble        backend.Sample
		resumesSeconds int
	}{
		"an outage": {backend.Sample{Requests: 50, Failed: 50}, 60},
		"a queue":   {backend.Sample{Requests: 50, Quick: 50, QuickSeconds: 25}, longestWatch + 60},
	} {
		var pilot Pilot
		var health backend.Health
		run := func(seconds int, s backend.Sample) {
			for range seconds {
				s.StaySeconds = s.Quick * pilot.Running * 0.9
				health.Add(s)
				pilot.Step(s, &health, time.Second)
			}
		}
		well := backend.Sample{Requests: 50, Quick: 50, QuickSeconds: 5}
		run(20, well)
		run(10, test.trouble)
		stopped := pilot.Rate
		if run(test.resumesSeconds, well); stopped != 0 || pilot.Rate == 0 {
			t.Errorf("%s: the rate was %v, and is %v", name, stopped, pilot.Rate)
		}
	}
}

func TestTurnsDoNotPileUpWhileNobodyComes(t *testing.T) {
	n := newNodes(1)
	n.terms.Counts.Called = 30
	n.run(20, 50, false)
	n.run(probeEvery+1, 0, false)
	if got := n.steering(t); got.Rate != noTurns || got.Paused {
		t.Errorf("in the silence: %+v", got)
	}
	n.run(1, 5, false)
	if got := n.steering(t); got.Rate <= noTurns {
		t.Errorf("after it: %+v", got)
	}
}
