package admission

import (
	"slices"
	"time"
)

const (
	surgeWindow = time.Minute
	joinWindow  = time.Minute

	// maxJoinAddresses bounds each half of a joinLog. Further addresses go unlimited.
	maxJoinAddresses = 250_000
)

// pace applies Rules.Surge and Rules.AdmissionRate.
type pace struct {
	entries perSecond
	turns   tokenBucket
}

// surgeLeft counts outstanding turns as entries already, since each may become one at any moment.
func (p *pace) surgeLeft(now Time, rules *Rules, outstanding int) int {
	return max(0, rules.Surge-p.entries.sum(now, surgeWindow)-outstanding)
}

func (p *pace) allows(now Time, rules *Rules, outstanding int) bool {
	return (rules.Surge == 0 || p.surgeLeft(now, rules, outstanding) > 0) &&
		(rules.AdmissionRate == 0 || p.turns.tokens(now, rules.AdmissionRate) >= 1)
}

func (p *pace) giveTurn(now Time, rules *Rules) {
	if rules.AdmissionRate > 0 {
		p.turns.take(now, rules.AdmissionRate)
	}
}

// perSecond counts events in fixed memory. It reaches back over the longest
// window in use, which is Rules.Round at a refresh of one minute.
type perSecond [66]struct {
	second int64
	count  int
}

func secondOf(t Time) int64 { return int64(t) / int64(time.Second) }

func (p *perSecond) slot(second int64) int { return int(uint64(second) % uint64(len(p))) }

func (p *perSecond) add(now Time) {
	second := secondOf(now)
	bucket := &p[p.slot(second)]
	if bucket.second != second {
		bucket.second, bucket.count = second, 0
	}
	bucket.count++
}

// takeBack undoes an add that was made at the given time.
func (p *perSecond) takeBack(at Time) {
	second := secondOf(at)
	if bucket := &p[p.slot(second)]; bucket.second == second && bucket.count > 0 {
		bucket.count--
	}
}

func (p *perSecond) at(second int64) int {
	if bucket := &p[p.slot(second)]; bucket.second == second {
		return bucket.count
	}
	return 0
}

// sum counts every second that the window touches, so it errs on the high side.
func (p *perSecond) sum(now Time, window time.Duration) int {
	total := 0
	for second := secondOf(now.Add(-window)); second <= secondOf(now); second++ {
		total += p.at(second)
	}
	return total
}

// untilSumFalls returns how long the oldest event stays in the window.
func (p *perSecond) untilSumFalls(now Time, window time.Duration) time.Duration {
	start := now.Add(-window)
	for second := secondOf(start); second <= secondOf(now); second++ {
		if p.at(second) > 0 {
			return Time((second + 1) * int64(time.Second)).Sub(start)
		}
	}
	return window
}

// tokenBucket holds one second's worth of tokens, and at least one. The zero value is full.
type tokenBucket struct {
	taken float64 // how far from full it was at asOf
	asOf  Time
}

func (b *tokenBucket) lack(now Time, rate float64) float64 {
	return max(0, min(b.taken, max(1, rate))-rate*now.Sub(b.asOf).Seconds())
}

func (b *tokenBucket) tokens(now Time, rate float64) float64 { return max(1, rate) - b.lack(now, rate) }

func (b *tokenBucket) take(now Time, rate float64) { b.taken, b.asOf = b.lack(now, rate)+1, now }

// joinLog remembers when each address took its places. It is two maps that
// take turns, so that forgetting a minute's addresses costs nothing.
type joinLog struct {
	current, previous map[Address][]Time
	turnAt            Time
}

func (l *joinLog) age(now Time) {
	if now >= l.turnAt {
		l.current, l.previous, l.turnAt = nil, l.current, now.Add(joinWindow)
	}
}

// recent returns the address's joins within the window.
func (l *joinLog) recent(address Address, now Time) []Time {
	times, ok := l.current[address]
	if !ok {
		times = l.previous[address]
	}
	old, _ := slices.BinarySearch(times, now.Add(-joinWindow)+1)
	return times[old:]
}

func (l *joinLog) add(address Address, now Time) {
	if l.current == nil {
		l.current = make(map[Address][]Time)
	}
	if _, known := l.current[address]; known || len(l.current) < maxJoinAddresses {
		l.current[address] = append(l.recent(address, now), now)
	}
}
