package admission

import (
	"slices"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
)

// rates applies Rules.Surge and Rules.AdmissionRate.
type rates struct {
	entries perSecond
	turns   tokenBucket
}

// surgeLeft counts outstanding turns as entries already, since each may become one at any moment.
func (p *rates) surgeLeft(now Time, rules *Rules, outstanding int) int {
	return max(0, rules.Surge-p.entries.sum(now, tuning.SurgeWindow)-outstanding)
}

func (p *rates) allows(now Time, rules *Rules, outstanding int) bool {
	return (rules.Surge == 0 || p.surgeLeft(now, rules, outstanding) > 0) &&
		(rules.AdmissionRate == 0 || p.turns.tokens(now, rules.AdmissionRate) >= 1)
}

func (p *rates) takeToken(now Time, rules *Rules) {
	if rules.AdmissionRate > 0 {
		p.turns.take(now, rules.AdmissionRate)
	}
}

// perSecond counts the events of each recent second, in fixed memory.
type perSecond [tuning.CountedSeconds]struct {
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
	bucket := &p[p.slot(second)]
	if bucket.second == second && bucket.count > 0 {
		bucket.count--
	}
}

func (p *perSecond) at(second int64) int {
	bucket := &p[p.slot(second)]
	if bucket.second == second {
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

// missing returns how far from full the bucket is.
func (b *tokenBucket) missing(now Time, rate float64) float64 {
	return max(0, min(b.taken, max(1, rate))-rate*now.Sub(b.asOf).Seconds())
}

func (b *tokenBucket) tokens(now Time, rate float64) float64 {
	return max(1, rate) - b.missing(now, rate)
}

func (b *tokenBucket) take(now Time, rate float64) { b.taken, b.asOf = b.missing(now, rate)+1, now }

// joinLog remembers when each address took its places. It starts a new map each
// minute and drops the one before last, so that forgetting addresses costs nothing.
type joinLog struct {
	current, previous map[Address][]Time
	rotateAt          Time
}

func (l *joinLog) rotate(now Time) {
	if now >= l.rotateAt {
		l.current, l.previous, l.rotateAt = nil, l.current, now.Add(tuning.JoinWindow)
	}
}

// recent returns the address's joins within the window.
func (l *joinLog) recent(address Address, now Time) []Time {
	times, ok := l.current[address]
	if !ok {
		times = l.previous[address]
	}
	old, _ := slices.BinarySearch(times, now.Add(-tuning.JoinWindow)+1)
	return times[old:]
}

func (l *joinLog) add(address Address, now Time) {
	if l.current == nil {
		l.current = make(map[Address][]Time)
	}
	if _, known := l.current[address]; known || len(l.current) < tuning.MaxJoinAddresses {
		l.current[address] = append(l.recent(address, now), now)
	}
}
