package store

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// writer builds what a script unpacks.
type writer []byte

func (w writer) number(n float64) writer {
	return binary.LittleEndian.AppendUint64(w, math.Float64bits(n))
}
func (w writer) count(n int) writer { return w.number(float64(n)) }

func (w writer) time(t admission.Time) writer { return w.duration(t.Sub(0)) }
func (w writer) duration(d time.Duration) writer {
	return w.number(float64(d / admission.Resolution))
}

func (w writer) flag(set bool) writer {
	if set {
		return append(w, 1)
	}
	return append(w, 0)
}

// The store's own epochs are times, and fit. Those of tables in memory need only stay apart.
func (w writer) epoch(e admission.Epoch) writer { return w.number(float64(e % (1 << 53))) }

func (w writer) rules(r *admission.Rules) writer {
	return w.time(r.Revision).count(r.Capacity).count(r.Surge).number(r.AdmissionRate).
		duration(r.IdleTimeout).duration(r.Round()).duration(r.TurnValidity).duration(r.AbandonAfter).
		count(r.QueueLimit()).count(r.JoinsPerIP).count(r.CookielessSeats).duration(r.Recovery).count(int(r.Gate)).time(r.ClearedAt).
		duration(r.MaxSession).time(r.OpensAt).time(r.QueueOpensAt)
}

// request appends one that was made so long ago.
func (w writer) request(req *admission.Request, age time.Duration) writer {
	c := &req.Claim
	w = binary.BigEndian.AppendUint64(append(w, c.ID[:]...), uint64(req.Address))
	w = append(w, byte(req.Purpose), byte(c.Standing)).flag(req.HasTicket).flag(c.HadRow).flag(c.Crowded).flag(c.Extended).duration(age).
		epoch(c.Epoch).time(c.Issued).time(c.Joined).time(c.Entered).time(c.SeatUntil).time(c.PlaceUntil).time(req.Lot).duration(req.Keep)
	return append(w.time(req.Pass.Expires), req.Pass.ID[:]...)
}

// reader takes apart what a script packed. Past the end it gives zeros: no reply may crash a request.
type reader string

func (r *reader) take(into []byte) { *r = (*r)[copy(into, *r):] }

func (r *reader) number() float64 {
	var raw [8]byte
	r.take(raw[:])
	return math.Float64frombits(binary.LittleEndian.Uint64(raw[:]))
}

func (r *reader) byte() byte {
	var raw [1]byte
	r.take(raw[:])
	return raw[0]
}

func (r *reader) id() (id admission.ID) {
	r.take(id[:])
	return id
}

func (r *reader) count() int              { return int(min(r.number(), 1<<53)) }
func (r *reader) duration() time.Duration { return time.Duration(r.number()) * admission.Resolution }
func (r *reader) time() admission.Time    { return admission.Time(r.duration()) }

// figures are what every script on the tables ends by telling.
type figures struct {
	now, clearedAt, lastVoid admission.Time
	epoch                    admission.Epoch
	expired                  admission.Totals
	present, waiting         int
	admission.Outlook
}

func (f *figures) isCrowded(rules *admission.Rules) bool {
	return rules.IsCrowded(f.Taken) || f.Hold > 0
}

func (r *reader) figures() (f figures) {
	f.now, f.epoch, f.clearedAt, f.lastVoid = r.time(), admission.Epoch(r.number()), r.time(), r.time()
	f.expired = admission.Totals{Abandoned: uint64(r.number()), MissedTurns: uint64(r.number())}
	f.present, f.waiting = r.count(), r.count()
	f.Outlook = admission.Outlook{
		Hold: r.duration(), Taken: r.count(), Free: r.count(), FirstExpiry: r.duration(),
		SeatSeconds: r.number(), Departures: r.number(), WaiterSeconds: r.number(),
		SurgeLeft: r.count(), SurgeEases: r.duration(), Tokens: r.number(),
	}
	return f
}
