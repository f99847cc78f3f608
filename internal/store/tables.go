package store

import (
	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// Tables is an active room in the store. It is safe for concurrent use.
type Tables struct {
	remote
	answers answers
	batcher batcher
	voids   voids
}

// Tables returns the node's way into the room's tables.
func (n *Node) Tables(rules admission.Rules) *Tables {
	t := &Tables{remote: remote{node: n, upkeep: activeScript, keys: keysOf(n.room, "active:", tableKeys), pack: writer.request}, answers: n.sharedAnswers()}
	t.batcher.send = t.send
	t.Configure(rules)
	return t
}

// HandOver is as admission.Memory's.
func (t *Tables) HandOver() admission.Epoch {
	if v := t.view.Load(); v.crowded {
		return v.epoch
	}
	return 0
}

// TakeOver is as admission.Memory's. If the store has those very tables, nothing happens.
func (t *Tables) TakeOver(_ admission.Time, lost admission.Epoch) {
	t.change(func(v *view) { v.epoch, v.crowded = lost, true })
}

// Visit decides one request: an insider's by the ticket, and any other in one round trip.
func (t *Tables) Visit(at admission.Time, req admission.Request) admission.Verdict {
	v := t.view.Load()
	now, afar := at.Add(v.offset), admission.Afar{Rules: &v.rules, Epoch: v.epoch}
	leaving, ended := t.voids.find(now, &req.Claim)
	if ended {
		req.Claim.SeatUntil = 0
	}
	verdict, passed := afar.Pass(now, &req)
	if !passed || leaving {
		if verdict, ok := t.answers.repeat(at, &req); ok && !t.node.CallersClock {
			return verdict
		}
		if verdict, err := t.ask(v, at, &req); err == nil {
			t.answers.note(at, &req, &verdict)
			return verdict
		}
		if leaving {
			req.Purpose = admission.Poll // which prolongs nothing
		}
		verdict = afar.Guess(now, &req, t.whileDown(at))
	}
	if verdict.Claim.SeatUntil == 0 || req.Purpose == admission.Poll || req.Purpose == admission.Prefetch {
		return verdict
	}
	if req.Purpose == admission.Leave {
		t.voids.add(req.Claim.ID, req.Claim.Joined, verdict.Claim.SeatUntil, req.Claim.SeatUntil.Add(v.rules.IdleTimeout))
	} else {
		req.Claim, req.Purpose = verdict.Claim, admission.Browse // the claim tells of an extension
	}
	t.touches.add(at, &req, true)
	return verdict
}

// Tick is as admission.Memory's.
func (t *Tables) Tick(at admission.Time) (more bool) {
	defer t.learnVoids(at)
	return t.remote.Tick(at)
}

func (t *Tables) whileDown(at admission.Time) admission.Outcome {
	switch failure := t.node.Outage(at); {
	case failure == nil || at.Sub(failure.Since) < Patience:
		return admission.Waiting
	case t.node.failsClosed.Load():
		return admission.Unavailable
	}
	return admission.Admitted
}

// These are in the order of visit.lua's.
var (
	outcomes   = [...]admission.Outcome{admission.Admitted, admission.Waiting, admission.Full, admission.Limited, admission.Paused, admission.Closed, admission.NotOpen}
	passStates = [...]admission.PassState{"", admission.PassAccepted, admission.PassSpent, admission.PassExpired}
)

func (t *Tables) send(b *batch) {
	v := t.view.Load()
	reply, err := t.node.run(b.at, b.deadline, visitScript, t.keys, v.packedRules, t.caller(v, b.at), t.node.host, string(b.requests))
	t.node.noteVisit(b.at, err != nil)
	if b.err = err; err == nil {
		var text string
		text, b.err = reply.ToString()
		b.verdicts = reader(text)
		b.figures = b.verdicts.figures()
		t.count(&b.figures)
	}
}

func (t *Tables) ask(v *view, at admission.Time, req *admission.Request) (admission.Verdict, error) {
	if t.node.Failure() != nil {
		return admission.Verdict{}, ErrDown
	}
	answered, index := t.batcher.ask(at, req)
	if answered.err != nil {
		return admission.Verdict{}, answered.err
	}
	f, in := &answered.figures, answered.verdicts[index*len(answered.verdicts)/answered.size:]
	verdict := admission.Verdict{Outcome: outcomes[int(in.byte())%len(outcomes)], Entered: in.byte() == 1}
	pass := passStates[int(in.byte())%len(passStates)]
	claim := admission.Claim{
		ID: req.Claim.ID, Epoch: f.epoch, Crowded: true, Standing: admission.Standing(in.byte()), Extended: in.byte() == 1,
		HadRow: in.byte() == 1, Issued: in.time(), Joined: in.time(), Entered: in.time(), SeatUntil: in.time(), PlaceUntil: in.time(),
	}
	position, ahead := in.count(), in.count()

	if verdict.Outcome == admission.Admitted {
		claim.Crowded = f.isCrowded(&v.rules)
	} else {
		verdict.Waiting, verdict.Active = f.waiting, f.Taken
		if !claim.HadRow {
			verdict.Waiting++
		}
		verdict.Waiting = max(verdict.Waiting, position)
	}
	if verdict.Outcome != admission.Closed {
		verdict.Position = position
	}
	if verdict.Outcome == admission.Waiting && position > 0 {
		verdict.Wait = f.Wait(&v.rules, ahead)
	}
	if claim.Joined != 0 {
		verdict.Claim, verdict.Renew = claim, !req.Claim.Covers(&claim)
	} else if claim.Entered != 0 {
		verdict.Claim.ID = claim.ID
	}
	verdict.Tell(pass)
	return verdict, nil
}

// Touch prolongs the seat of a visitor whose request is still open.
func (t *Tables) Touch(at admission.Time, id admission.ID) {
	t.touches.add(at, &admission.Request{Claim: admission.Claim{ID: id}}, false)
}

// Status is as admission.Memory's.
func (t *Tables) Status(at admission.Time) (admission.Status, error) {
	return t.status(at, func(f *figures, n tallies) admission.Status {
		return admission.Status{
			Inside: f.Taken - n.called, Called: n.called, Waiting: f.waiting, AdmittedLastMinute: n.entries, TicketsOut: n.ticketsOut,
			Hold: f.Hold, Wait: f.Wait(&t.view.Load().rules, f.present),
		}
	}), nil
}

// Seats is as admission.Memory's.
func (t *Tables) Seats(at admission.Time, span admission.Span) (admission.Page[admission.Seat], error) {
	return pageOf(&t.remote, at, seatsKey, span, func(_ admission.Time, _ int, r *row) admission.Seat {
		return admission.Seat{ID: r.ID, Called: r.state == called, LastSeen: r.lastSeen, Expires: r.at, Source: r.source}
	})
}

// Places is as admission.Memory's.
func (t *Tables) Places(at admission.Time, span admission.Span) (admission.Page[admission.Place], error) {
	validity := t.view.Load().rules.TurnValidity
	return pageOf(&t.remote, at, lineKey, span, func(now admission.Time, index int, r *row) admission.Place {
		isPresent := r.state == present && now < r.at.Add(validity)
		return admission.Place{Position: index + 1, ID: r.ID, Present: isPresent, Joined: r.joined, LastSeen: r.at, Source: r.source}
	})
}

// RemoveSeats is as admission.Memory's.
func (t *Tables) RemoveSeats(at admission.Time, ids []admission.ID, revoke bool) ([]bool, error) {
	defer t.learnVoids(at)
	return t.remove(at, seatsKey, ids, revoke)
}

// RemoveWaiters is as admission.Memory's.
func (t *Tables) RemoveWaiters(at admission.Time, ids []admission.ID, revoke bool) ([]bool, error) {
	return t.remove(at, lineKey, ids, revoke)
}
