// The simulation has one goroutine, so the race detector would only slow it tenfold.
//go:build !race

package autopilot

import (
	"flag"
	"testing"
	"time"
)

var seed = flag.Uint64("crowd.seed", 1, "seed of the simulated launches")

func TestLaunchUsesTheBackendWithoutOverloadingIt(t *testing.T) {
	for name, test := range map[string]struct {
		scenario
		leastUsed, mostBad float64
	}{
		"steady":                        {scenario{}, 0.85, 0.01},
		"80 workers":                    {scenario{workers: 80}, 0.85, 0.01},
		"clicks 4 s apart":              {scenario{clickGap: 4 * time.Second}, 0.85, 0.01},
		"two workers":                   {scenario{workers: 2}, 0.6, 0.02},
		"overload is a fast 503":        {scenario{backlog: 16}, 0.8, 0.01},
		"half the workers lost":         {scenario{halvedFor: 10 * time.Minute}, 0.8, 0.04},
		"later pages cost more":         {scenario{costlyAfter: 2 * time.Minute}, 0.7, 0.02},
		"short stays":                   {scenario{workers: 4, clickGap: 2 * time.Second, stay: 10 * time.Second}, 0.8, 0.01},
		"a restart":                     {scenario{restarts: true}, 0.85, 0.01},
		"assets, long polls and errors": {scenario{noise: true}, 0.8, 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			used, bad, _ := test.run(*seed).total(0, eventLength)
			t.Logf("%s: %.1f%% of the backend used, %.2f%% of responses slow or failed", name, 100*used, 100*bad)
			if !(used >= test.leastUsed && bad <= test.mostBad) {
				t.Errorf("want at least %.0f%%, and at most %.0f%%", 100*test.leastUsed, 100*test.mostBad)
			}
		})
	}
}

func TestLaunchWaitsOutABackendThatIsDown(t *testing.T) {
	const outage = 5 * time.Minute
	for name, s := range map[string]scenario{"fails": {downFor: outage}, "hangs": {hangsFor: outage}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim, back := s.run(*seed), troubleAt+outage
			_, _, usual := sim.total(troubleAt-outage, troubleAt)
			_, _, meanwhile := sim.total(troubleAt, back)
			used, _, _ := sim.total(back+4*time.Minute, back+5*time.Minute)
			_, bad, _ := sim.total(back+time.Minute, eventLength)
			t.Logf("%s: %.1f%% of the usual number let in; %.0f%% used in the fifth minute after, and %.2f%% bad",
				name, 100*float64(meanwhile)/float64(usual), 100*used, 100*bad)
			if 20*meanwhile >= usual || used < 0.8 || bad > 0.01 {
				t.Error("want under 5%, at least 80% and at most 1%")
			}
		})
	}
}
