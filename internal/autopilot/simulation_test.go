//go:build !race

package autopilot

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/backend"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/pace"
)

// An event in virtual time: a line without end, the real tables, meter and pilot, and a backend with a pool of workers.

const (
	eventLength = 40 * time.Minute
	meanCost    = 100 * time.Millisecond
	// costSpread is the standard deviation of the logarithm of a request's cost.
	costSpread = 0.3
	// Whatever goes wrong with the backend begins then.
	troubleAt = 15 * time.Minute
)

// scenario is a backend and its visitors. A zero is 8 workers, clicks 30 s apart, and stays of 3 minutes.
type scenario struct {
	workers        int
	clickGap, stay time.Duration
	// backlog is how many requests may wait for a worker before others get a 503. Zero is any number.
	backlog int
	// costlyAfter is the time in a stay from which requests cost three times as much.
	costlyAfter time.Duration
	// For so long half the workers are lost, every request fails, or every request hangs.
	halvedFor, downFor, hangsFor time.Duration
	// restarts has Caddy start anew at troubleAt, with its tables but without what the pilot had learned.
	restarts bool
	// noise adds assets, long polls, a client who provokes errors, and one failure in 500.
	noise bool
}

type event struct {
	at admission.Time
	do func()
}

type agenda []event

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)        { *a = append(*a, e.(event)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// minute is what happened in one.
type minute struct {
	// busy and offered are seconds of workers' time.
	busy, offered            float64
	responses, bad, admitted int
}

type simulation struct {
	scenario
	random *rand.Rand
	now    admission.Time
	agenda agenda

	// rules are the config's, and steered those in force.
	rules, steered admission.Rules
	steering       Steering
	room           *admission.Memory
	driver         *Driver

	busy    int
	queue   []func()
	minutes [eventLength/time.Minute + 1]minute
}

func (s scenario) run(seed uint64) *simulation {
	s.workers, s.clickGap, s.stay = cmp.Or(s.workers, 8), cmp.Or(s.clickGap, 30*time.Second), cmp.Or(s.stay, 3*time.Minute)
	sim := &simulation{scenario: s, random: rand.New(rand.NewPCG(seed, 0)), now: began, driver: NewDriver(began)}
	sim.rules = admission.Rules{
		Capacity: 1_000_000, IdleTimeout: 5 * time.Minute, Refresh: 6 * time.Second, TurnValidity: 90 * time.Second,
		AbandonAfter: 5 * time.Minute, CookielessSeats: 10, Recovery: time.Minute,
	}
	sim.room = admission.NewMemory(sim.rules, 1)
	sim.enforce()
	sim.every(100*time.Millisecond, func() {
		for sim.room.Tick(sim.now) {
		}
	})
	sim.every(time.Second, sim.steer)
	for range 100 + 30*s.workers {
		sim.arrive()
	}
	if s.restarts {
		sim.after(troubleAt, func() {
			sim.driver = NewDriver(sim.now)
			sim.enforce()
		})
	}
	if s.noise {
		provoked := backend.Request{Kind: backend.Page, Client: 1, InStay: time.Hour}
		sim.every(20*time.Millisecond, func() { sim.aside(provoked, 0, true) })
	}
	for sim.elapsed() < eventLength {
		next := heap.Pop(&sim.agenda).(event)
		sim.now = next.at
		next.do()
	}
	return sim
}

func (s *simulation) elapsed() time.Duration { return s.now.Sub(began) }
func (s *simulation) minute() *minute        { return &s.minutes[s.elapsed()/time.Minute] }

func (s *simulation) after(d time.Duration, do func()) { heap.Push(&s.agenda, event{s.now.Add(d), do}) }

func (s *simulation) every(d time.Duration, do func()) {
	s.after(d, func() {
		do()
		s.every(d, do)
	})
}

func (s *simulation) around(mean time.Duration) time.Duration {
	return time.Duration(s.random.ExpFloat64() * float64(mean))
}

func (s *simulation) inTrouble(length time.Duration) bool {
	return troubleAt <= s.elapsed() && s.elapsed() < troubleAt+length
}

// steer does what a room does each second.
func (s *simulation) steer() {
	status, _ := s.room.Status(s.now)
	s.driver.Tick(s.now, Terms{defaults, s.rules.Capacity, status})
	s.enforce()
	s.minute().offered += float64(s.workersNow())
	s.serve()
}

func (s *simulation) enforce() {
	state, _ := s.driver.State()
	s.steering, s.steered = state.Steering, s.rules
	s.steering.Apply(defaults, &s.steered)
	s.room.Configure(s.steered)
}

func (s *simulation) arrive() {
	request := admission.Request{Address: admission.Address(s.random.Uint64()), Purpose: admission.Poll}
	binary.BigEndian.PutUint64(request.Claim.ID[:], s.random.Uint64())
	s.after(s.around(3*time.Second), func() { s.checkIn(&request) })
}

func (s *simulation) visit(request *admission.Request) admission.Verdict {
	verdict := s.room.Visit(s.now, *request)
	if verdict.Renew {
		request.Claim, request.HasTicket = verdict.Claim, true
	}
	return verdict
}

func (s *simulation) checkIn(request *admission.Request) {
	verdict := s.visit(request)
	roundTrip := 50*time.Millisecond + s.around(100*time.Millisecond)
	if verdict.Outcome != admission.Admitted {
		verdict.Wait = s.steering.Wait(s.rules, verdict.Position-1, verdict.Wait)
		pause := pace.Pacer{Rules: &s.steered, RefreshMax: 50 * time.Second}.Seconds(&verdict, s.random.Float64())
		s.after(time.Duration(pause)*time.Second+roundTrip, func() { s.checkIn(request) })
		return
	}
	s.driver.Meter.Entered()
	s.minute().admitted++
	s.arrive()
	request.Purpose = admission.Browse
	leaves := s.now.Add(s.around(s.stay))
	s.after(roundTrip, func() { s.click(request, leaves) })
}

// click asks for a page. The visitor reads it, or the error, before the next.
func (s *simulation) click(visitor *admission.Request, leaves admission.Time) {
	if s.visit(visitor).Outcome != admission.Admitted {
		return
	}
	asked := s.now
	request := backend.Request{Kind: backend.Page, Client: uint64(visitor.Address), InStay: asked.Sub(visitor.Claim.Entered)}
	timing := s.driver.Meter.Begin(asked, request)
	s.send(request.InStay, func(failed bool) {
		if timing != nil {
			timing.Done(s.now, failed)
		}
		s.minute().responses++
		if failed || s.now.Sub(asked) > defaults.MaxLatency {
			s.minute().bad++
		}
		if s.noise {
			s.loadExtras(request)
		}
		gap := s.around(s.clickGap)
		if s.now.Add(gap) < leaves {
			s.after(gap, func() { s.click(visitor, leaves) })
		}
	})
}

func (s *simulation) loadExtras(page backend.Request) {
	asset, longPoll := page, page
	asset.Kind, longPoll.Kind, longPoll.Route = backend.Other, backend.API, 1
	for range 5 {
		s.aside(asset, time.Millisecond, false)
	}
	s.aside(longPoll, min(s.around(20*time.Second), 25*time.Second), false)
}

// aside is a request that takes no worker.
func (s *simulation) aside(request backend.Request, takes time.Duration, fails bool) {
	if timing := s.driver.Meter.Begin(s.now, request); timing != nil {
		s.after(takes, func() { timing.Done(s.now, fails) })
	}
}

func (s *simulation) workersNow() int {
	switch {
	case s.inTrouble(s.downFor) || s.inTrouble(s.hangsFor):
		return 0
	case s.inTrouble(s.halvedFor):
		return s.workers / 2
	}
	return s.workers
}

func (s *simulation) send(inStay time.Duration, answer func(failed bool)) {
	switch {
	case s.inTrouble(s.hangsFor):
		s.after(time.Minute, func() { answer(true) })
		return
	case s.inTrouble(s.downFor), s.backlog > 0 && len(s.queue) >= s.backlog, s.noise && s.random.IntN(500) == 0:
		s.after(time.Millisecond, func() { answer(true) })
		return
	}
	cost := meanCost.Seconds() * math.Exp(costSpread*s.random.NormFloat64()-costSpread*costSpread/2)
	if s.costlyAfter > 0 && inStay > s.costlyAfter {
		cost *= 3
	}
	s.queue = append(s.queue, func() {
		s.minute().busy += cost
		s.after(time.Duration(cost*float64(time.Second)), func() {
			s.busy--
			answer(false)
			s.serve()
		})
	})
	s.serve()
}

func (s *simulation) serve() {
	for ; len(s.queue) > 0 && s.busy < s.workersNow(); s.queue = s.queue[1:] {
		s.busy++
		s.queue[0]()
	}
}

// total sums up the minutes from one to another.
func (s *simulation) total(from, until time.Duration) (used, bad float64, admitted int) {
	var sum minute
	for _, m := range s.minutes[from/time.Minute : until/time.Minute] {
		sum = minute{sum.busy + m.busy, sum.offered + m.offered, sum.responses + m.responses, sum.bad + m.bad, sum.admitted + m.admitted}
	}
	return sum.busy / sum.offered, float64(sum.bad) / float64(sum.responses), sum.admitted
}
