package backend

import (
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// site is a backend under a Meter, with the Health that follows.
type site struct {
	Health
	meter   Meter
	now     admission.Time
	totals  Sample
	clients uint64
}

type traffic struct {
	Request
	takes time.Duration // zero never ends
	fails bool
}

var quickPage = traffic{Request: Request{Kind: Page}, takes: 100 * time.Millisecond}

// run sends each kind ten times a second. Unless it names a client, each request is from another.
func (s *site) run(seconds int, kinds ...traffic) *site {
	for range seconds {
		totals := s.meter.Totals(s.now, time.Second)
		s.Add(totals.Plus(s.totals, -1))
		s.totals = totals
		for i := range 10 * len(kinds) {
			each, at := kinds[i%len(kinds)], s.now.Add(time.Duration(i)*10*time.Millisecond)
			if each.Client == 0 {
				s.clients++
				each.Client = 2 + s.clients%4000
			}
			if timing := s.meter.Begin(at, each.Request); each.takes > 0 {
				timing.Done(at.Add(each.takes), each.fails)
			}
		}
		s.now = s.now.Add(time.Second)
	}
	return s
}

func newSite() *site { return &site{now: admission.Time(time.Hour)} }

func TestWhatIsSlowOrFailsByNatureIsNoTrouble(t *testing.T) {
	for name, odd := range map[string]traffic{
		"a long poll":            {Request: Request{Kind: API, Route: 1}, takes: 25 * time.Second},
		"one that stays open":    {Request: Request{Kind: API, Route: 1}},
		"an upload":              {Request: Request{Kind: Other}, takes: time.Minute},
		"a page that is a job":   {Request: Request{Kind: Page, Route: 1}, takes: 5 * time.Second},
		"one client's errors":    {Request: Request{Kind: Page, Client: 1}, takes: time.Millisecond, fails: true},
		"one client's slow page": {Request: Request{Kind: Page, Client: 1}, takes: 5 * time.Second},
	} {
		s := newSite().run(5, quickPage).run(120, quickPage, odd)
		slow, failed := s.BadShares()
		if slow+failed > 0 || s.Unwell || s.Latency().Round(time.Millisecond) != quickPage.takes {
			t.Errorf("%s: got %+v", name, s.Health)
		}
	}
}

func TestOneClientCannotMakeAQuietSiteSeemDown(t *testing.T) {
	s, provoked := newSite(), traffic{Request{Kind: Page, Client: 1}, time.Millisecond, true}
	for range 300 {
		if slow, failed := s.run(1, provoked).BadShares(); slow+failed > 0.001 || s.Down {
			t.Fatalf("got %+v", s.Health)
		}
	}
}

func TestTroubleIsSeenThroughHealthyAssets(t *testing.T) {
	asset, call := traffic{takes: time.Millisecond}, traffic{Request: Request{Kind: API, Route: 2}, takes: 50 * time.Millisecond}
	for name, test := range map[string]struct{ before, after traffic }{
		"fast errors":       {quickPage, traffic{Request{Kind: Page}, time.Millisecond, true}},
		"pages that hang":   {quickPage, traffic{Request: Request{Kind: Page}}},
		"an API that hangs": {call, traffic{Request: call.Request}},
	} {
		s := newSite().run(30, test.before, asset, asset, asset).run(40, test.after, asset, asset, asset)
		if !s.Down || !s.Unwell {
			t.Errorf("%s: got %+v", name, s.Health)
		}
		if s.run(90, test.before); s.Down || s.Unwell {
			t.Errorf("%s, once it is over: got %+v", name, s.Health)
		}
	}
}

func TestOverloadIsNotLearnedAsUsual(t *testing.T) {
	overloaded, hopeless := quickPage, quickPage
	overloaded.takes, hopeless.takes = 800*time.Millisecond, 2*time.Second
	s := newSite().run(30, quickPage).run(600, overloaded, hopeless)
	if s.Usual > 0.11 {
		t.Errorf("got %v", s.Usual)
	}
	if s = newSite().run(30, overloaded).run(30, quickPage); s.Usual > 0.13 {
		t.Errorf("after a start under overload: got %v", s.Usual)
	}
}
