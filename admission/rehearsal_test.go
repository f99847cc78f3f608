package admission

import (
	"encoding/binary"
	"testing"
	"time"
)

func rehearse(r *Rehearsal, now Time, visitors int) {
	for n := range visitors {
		var id ID
		binary.BigEndian.PutUint64(id[:], uint64(n+1))
		r.Visit(now, Request{Claim: Claim{ID: id}})
	}
}

func TestRehearsalCountsWhatCapacityAndRatesWouldAdmit(t *testing.T) {
	rules := DefaultRules()
	rules.Capacity, rules.Surge = 25, 10
	r := NewRehearsal(rules)
	wantAt := func(d time.Duration, population, admitted int) {
		t.Helper()
		for r.Tick(Opening.Add(d)) {
		}
		if got, _ := r.Status(Opening.Add(d)); got.Population != population || got.WouldAdmit != admitted {
			t.Errorf("after %v: %+v", d, got)
		}
	}
	rehearse(r, Opening, 40)
	rehearse(r, Opening, 40)
	r.Visit(Opening, Request{Claim: Claim{ID: ID{1}}, Purpose: Poll})
	wantAt(0, 40, 10)
	wantAt(61*time.Second, 40, 20)
	wantAt(122*time.Second, 40, 25)

	rules.Capacity, rules.Surge = 35, 0
	r.Configure(rules)
	wantAt(123*time.Second, 40, 35)
	rehearse(r, Opening.Add(4*time.Minute), 5)
	wantAt(5*time.Minute, 5, 5)
}
