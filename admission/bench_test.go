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

// fill returns a room of one seat with a line, and the time when the last has joined.
func fill(claims []Claim) (*Memory, Time) {
	rules := DefaultRules()
	rules.Capacity = 1
	room, now := NewMemory(rules, 1), Opening
	room.Visit(now, Request{Claim: Claim{ID: table.NewID()}})
	for i := range claims {
		now = now.Add(time.Microsecond)
		first := room.Visit(now, Request{Claim: Claim{ID: table.NewID()}})
		claims[i] = room.Visit(now, Request{Claim: first.Claim, HasTicket: true}).Claim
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

// Each operation is one hold of the room's lock, with 1,000,000 waiting.
func BenchmarkLockHold(b *testing.B) {
	const size = 1_000_000
	room, now := fill(make([]Claim, size))
	b.Run("listing", func(b *testing.B) {
		for b.Loop() {
			if page, _ := room.Places(now, Span{Offset: rand.IntN(size - MaxPage), Limit: MaxPage}); len(page.Rows) != MaxPage {
				b.Fatal("a short page")
			}
		}
	})
	b.Run("mass_expiry", func(b *testing.B) {
		for b.Loop() {
			if !room.Tick(now.Add(time.Hour)) {
				b.StopTimer()
				room, now = fill(make([]Claim, size))
				b.StartTimer()
			}
		}
	})
}
