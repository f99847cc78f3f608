package admission

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

func heapInUse() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// fill returns a room of one seat with a line, and the time when the last has joined.
func fill(claims []Claim) (*Memory, Time) {
	rules := DefaultRules()
	rules.Capacity = 1
	room, now := NewMemory(rules, 1), Opening
	room.Visit(now, Request{Claim: Claim{ID: table.NewID()}})
	for i := range claims {
		now = now.Add(time.Microsecond)
		first := room.Visit(now, Request{Claim: Claim{ID: table.NewID()}})
		claims[i] = room.Visit(now, Request{Claim: first.Claim, HasTicket: true, Address: Address(rand.Uint64())}).Claim
	}
	return room, now
}

func BenchmarkCheckIn(b *testing.B) {
	for _, size := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(size, "_waiting"), func(b *testing.B) {
			claims := make([]Claim, size)
			before := heapInUse()
			room, now := fill(claims)
			perWaiter := (heapInUse() - before) / float64(size)
			rand.Shuffle(size, func(i, j int) { claims[i], claims[j] = claims[j], claims[i] })
			for i := 0; b.Loop(); i++ {
				now = now.Add(time.Microsecond)
				if room.Visit(now, Request{Claim: claims[i%size], HasTicket: true, Purpose: Poll}).Outcome != Waiting {
					b.Fatal("not a waiter's check-in")
				}
			}
			b.ReportMetric(perWaiter, "B/waiter")
		})
	}
}

// Each operation is a whole event of 1,000,000: they come early, the room opens for 100,000, the line
// is exported, and all go quiet at once. Every call is one hold of the lock, and is timed. A shared machine
// stalls any code for milliseconds now and then, so "own" takes each call's least time over the events.
func BenchmarkLockHold(b *testing.B) {
	const size = 1_000_000
	holds := make([]time.Duration, 0, size/10)
	hold := func(do func()) {
		began := time.Now()
		do()
		holds = append(holds, time.Since(began))
	}
	var own []time.Duration
	var longest time.Duration
	for b.Loop() {
		rules := DefaultRules()
		rules.Capacity, rules.OpensAt = size/10, Opening
		room, now := NewMemory(rules, 1), Opening.Add(-time.Minute)
		settle := func(now Time) {
			for more := true; more; {
				hold(func() { more = room.Tick(now) })
			}
		}
		for range size {
			now = now.Add(time.Microsecond)
			first := room.Visit(now, Request{Claim: Claim{ID: table.NewID()}})
			room.Visit(now, Request{Claim: first.Claim, HasTicket: true, Lot: Lot(rand.Uint64())})
		}
		holds = holds[:0]
		settle(Opening)
		var page Page[Place]
		for more := true; more; more = page.Next != nil {
			hold(func() { page, _ = room.Places(Opening, Span{After: page.Next, Limit: MaxPage}) })
		}
		settle(Opening.Add(time.Hour))
		if page.Total != size-rules.Capacity || room.Totals().Abandoned != size {
			b.Fatalf("%d were exported, and %+v", page.Total, room.Totals())
		}
		longest = max(longest, slices.Max(holds))
		if own == nil {
			own = slices.Clone(holds)
		}
		for i := range own {
			own[i] = min(own[i], holds[i])
		}
	}
	b.ReportMetric(1000*slices.Max(own).Seconds(), "longest-own-ms")
	b.ReportMetric(1000*longest.Seconds(), "longest-seen-ms")
	holds = holds[:0]
	for range own {
		hold(func() {
			for began, spun := time.Now(), time.Duration(0); spun < 200*time.Microsecond; {
				spun = time.Since(began)
			}
		})
	}
	b.ReportMetric(1000*slices.Max(holds).Seconds(), "empty-loop-stall-ms")
}
