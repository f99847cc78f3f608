package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// failures counts errors, and keeps the first to show what went wrong.
type failures struct {
	mu    sync.Mutex
	count int
	first error
}

// add ignores nil.
func (f *failures) add(err error) {
	if err == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count == 0 {
		f.first = err
	}
	f.count++
}

func (f *failures) read() (count int, first error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count, f.first
}

// series is a list of measurements in the order of their times.
type series struct {
	mu     sync.Mutex
	times  []time.Time
	values []float64
}

func (s *series) add(value float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.times, s.values = append(s.times, time.Now()), append(s.values, value)
}

// quantile is NaN for a period without measurements.
func (s *series) quantile(from, to time.Time, share float64) float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, _ := slices.BinarySearchFunc(s.times, from, time.Time.Compare)
	end, _ := slices.BinarySearchFunc(s.times, to, time.Time.Compare)
	if first == end {
		return math.NaN()
	}
	return quantile(s.values[first:end], share)
}

// sleep reports whether the context is still alive.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}

// every varies its pauses around the interval, so that the callers do not fall into step.
func every(ctx context.Context, interval time.Duration, work func()) {
	for sleep(ctx, interval/2+rand.N(interval)) {
		work()
	}
}
