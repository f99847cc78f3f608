package admission

import (
	"fmt"
	"math/rand/v2"
	"runtime"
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

func BenchmarkCheckIn(b *testing.B) {
	for _, size := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(size, "_waiting"), func(b *testing.B) {
			rules := defaultRules()
			rules.Capacity = 1
			room, now := NewMemory(rules, 1), opening
			visit := func(req Request) Verdict {
				now = now.Add(time.Microsecond)
				return room.Visit(now, req)
			}
			visit(Request{Claim: Claim{ID: table.NewID()}})
			claims := make([]Claim, size)
			before := heapInUse()
			for i := range claims {
				first := visit(Request{Claim: Claim{ID: table.NewID()}})
				claims[i] = visit(Request{Claim: first.Claim, HasTicket: true}).Claim
			}
			perWaiter := (heapInUse() - before) / float64(size)
			rand.Shuffle(size, func(i, j int) { claims[i], claims[j] = claims[j], claims[i] })
			for i := 0; b.Loop(); i++ {
				if visit(Request{Claim: claims[i%size], HasTicket: true, Purpose: Poll}).Outcome != Waiting {
					b.Fatal("not a waiter's check-in")
				}
			}
			b.ReportMetric(perWaiter, "B/waiter")
		})
	}
}
