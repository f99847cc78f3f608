// The simulation has one goroutine, so the race detector would only slow it tenfold.
//go:build !race

package admission_test

import (
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
	"time"

	. "github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

var crowdSeed = flag.Uint64("crowd.seed", 1, "seed of the simulated launches")

func TestLaunchKeepsThePromises(t *testing.T) {
	for name, l := range map[string]launch{
		"plain":               {},
		"hidden tabs":         {hiddenShare: 0.2},
		"phones":              {phoneShare: 0.34},
		"all leave":           {leaveShare: 1},
		"flood":               {flood: true},
		"restart":             {restartAt: 20 * time.Minute},
		"restart in the rush": {restartAt: 30 * time.Second},
		// The estimate must hold up where its first guesses are wrong.
		"impatient, long stays": {patience: 20 * time.Minute, stay: 8 * time.Minute},
		"patient, short stays":  {patience: 10 * time.Hour, stay: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l.seed = *crowdSeed
			c := l.run()
			overtaken, steady := c.overtaken(c.rules.Refresh + Jitter)
			used := float64(c.seatsUsed) / float64(c.seatsOnOffer)
			shown, first := c.estimateErrors()
			t.Logf("peak %d, after the restart %d; overtaken %d of %d; seats in use %.1f%%; "+
				"estimate off by %.1f%%, the first one by %.1f%%",
				c.peak, c.peakAfterRestart, overtaken, steady, 100*used, 100*shown, 100*first)

			capacity := c.rules.Capacity
			if c.peak != capacity || c.peakAfterRestart > capacity*101/100 {
				t.Error("the room must fill, and never exceed its capacity (101% after a crash)")
			}
			mayBeOvertaken := 0
			if l.restartAt > 0 {
				mayBeOvertaken = steady / 1000
			}
			if overtaken > mayBeOvertaken || steady < crowdSize/2 {
				t.Errorf("want at most %d overtaken, among most of the crowd", mayBeOvertaken)
			}
			// Seats that turn over faster spend more of their time reserved.
			least := 0.97 - 0.01*l.leaveShare
			if l.phoneShare > 0 { // and so do turns that are slept through
				least = 0.95
				t.Logf("%d places were reclaimed, and %d lost", c.placesReclaimed, c.placesLost)
			}
			if c.placesLost > 0 || (l.phoneShare > 0) != (c.placesReclaimed > 1000) {
				t.Errorf("%d places were lost, and %d reclaimed", c.placesLost, c.placesReclaimed)
			}
			if !(used >= least) {
				t.Errorf("want at least %.0f%% of seats in use while people wait", 100*least)
			}
			if shown > 0.15 {
				t.Error("want the estimate at most 15% off at the median")
			}
		})
	}
}

func TestLaunchKeepsItsOrderWhenTheLineSuddenlyMoves(t *testing.T) {
	for name, change := range map[string]func(*Rules){
		"ten times the capacity": func(r *Rules) { r.Capacity *= 10 },
		"a release":              func(r *Rules) { r.Gate = GateReleased },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := launch{seed: *crowdSeed, change: change}.run()
			overtaken, steady := c.overtaken(refreshMax)
			totals := c.room.Totals()
			t.Logf("overtaken %d of %d; %d turns missed", overtaken, steady, totals.MissedTurns)
			if overtaken > 0 || steady < crowdSize/2 || c.placesLost > 0 {
				t.Errorf("want nobody overtaken, and no place lost of %d", c.placesLost)
			}
		})
	}
}

// The line is steady: insiders have come over the last idle timeout, and so leave at an even rate.
func TestLaunchOfAnySizeChecksInSeldom(t *testing.T) {
	t.Parallel()
	for waiters, most := range map[int]int{20_000: 700, 100_000: 16_700 / 7, 1_000_000: 167_000 / 7} {
		rules, random := DefaultRules(), rand.New(rand.NewPCG(*crowdSeed, 0))
		room := NewMemory(rules, 1)
		for i := range rules.Capacity {
			entered := Opening.Add(-rules.IdleTimeout * time.Duration(rules.Capacity-1-i) / time.Duration(rules.Capacity))
			room.Visit(entered, Request{Claim: Claim{ID: table.NewID()}, Address: Address(i)})
		}
		const arrivals, from, until = 45, 60, 150 // seconds
		var due [until + 60][]Request
		for i := range waiters {
			due[i%arrivals] = append(due[i%arrivals], Request{Claim: Claim{ID: table.NewID()}, Purpose: Poll})
		}
		checkIns := 0
		for second := range until {
			now := Opening.Add(time.Duration(second) * time.Second)
			for i, request := range due[second] {
				verdict := room.Visit(now.Add(time.Duration(i)*Resolution), request)
				if verdict.Outcome != Admitted {
					next := second + pacerOf(&rules).Seconds(&verdict, random.Float64())
					due[next] = append(due[next], Request{Claim: verdict.Claim, HasTicket: true, Purpose: Poll})
				}
			}
			if second >= from {
				checkIns += len(due[second])
			}
			due[second] = nil
		}
		status, _ := room.Status(Opening.Add(until * time.Second))
		t.Logf("%d waiters: %d check-ins a second", waiters, checkIns/(until-from))
		if checkIns/(until-from) > most || room.Present() != status.Waiting || status.Waiting < waiters-1000 {
			t.Errorf("want at most %d, and all present; got %d of %d", most, room.Present(), status.Waiting)
		}
	}
}

func TestLaunchServesMoreWithLeave(t *testing.T) {
	t.Parallel()
	perHour := func(share float64) (served int) {
		// From when the first rush is over, while there is a line in each case.
		const from, length = 10 * time.Minute, 12 * time.Minute
		for _, p := range (launch{seed: *crowdSeed, leaveShare: share}).run().people {
			if since := p.entered.Sub(Opening); from <= since && since < from+length {
				served += int(time.Hour / length)
			}
		}
		return served
	}
	none, half, all := perHour(0), perHour(0.5), perHour(1)
	t.Logf("visitors served an hour: %d without leave, %d if half reach it, %d if all do", none, half, all)
	if half < none*13/10 || all < 2*none {
		t.Error("want 1.3 and 2 times as many")
	}
}

// overtaken counts the steady waiters who were told to wait after someone who came later had entered,
// or who still waited one interval after that. Arrivals within one round trip of each other are a tie.
func (c *crowd) overtaken(interval time.Duration) (overtaken, steady int) {
	type entry struct{ arrived, entered Time }
	var entries []entry
	for _, p := range c.people {
		if p.entered != 0 {
			entries = append(entries, entry{p.arrived, p.entered})
		}
	}
	for _, at := range c.walkIns {
		entries = append(entries, entry{at, at})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.arrived, b.arrived) })
	firstEntryFrom := make([]Time, len(entries)+1)
	firstEntryFrom[len(entries)] = table.Never
	for i, e := range slices.Backward(entries) {
		firstEntryFrom[i] = min(e.entered, firstEntryFrom[i+1])
	}

	for _, p := range c.people {
		if p.hidden || p.phone || len(p.estimates) == 0 {
			continue
		}
		steady++
		later := sort.Search(len(entries), func(i int) bool { return entries[i].arrived > p.arrived.Add(maxRoundTrip) })
		if p.lastToldToWait > firstEntryFrom[later] || p.stoppedWaiting.Sub(firstEntryFrom[later]) > interval+maxRoundTrip {
			overtaken++
		}
	}
	return overtaken, steady
}

// estimateErrors returns the median relative error, where over two minutes were
// left: of the estimates on show (one a minute per waiter), and of each waiter's first.
func (c *crowd) estimateErrors() (shown, first float64) {
	var all, firsts []float64
	for _, p := range c.people {
		for i, e := range p.estimates {
			if left := p.entered.Sub(e.at); left > 2*time.Minute {
				off := math.Abs(float64(e.wait-left)) / float64(left)
				all = append(all, off)
				if i == 0 {
					firsts = append(firsts, off)
				}
			}
		}
	}
	slices.Sort(all)
	slices.Sort(firsts)
	return all[len(all)/2], firsts[len(firsts)/2]
}

func TestLaunchTooLargeToRehearseIsReported(t *testing.T) {
	r := NewRehearsal(DefaultRules())
	for range MaxRehearsed + 5 {
		r.Visit(Opening, Request{Claim: Claim{ID: table.NewID()}})
	}
	if got, _ := r.Status(Opening); got.Population != MaxRehearsed || !got.Saturated {
		t.Errorf("got %+v", got)
	}
}
