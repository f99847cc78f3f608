package room

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/clock"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/live"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/observe"
	"github.com/caddywaitingroom/caddy-waitingroom/ticket"
)

// PassParameter is the query parameter that holds a pass.
const PassParameter = "wr_pass"

const (
	maxPasses   = 100_000
	maxPassLife = 366 * 24 * time.Hour
	// usesKeptEvery is how often a node adds the passes that were used to the labels' record.
	usesKeptEvery = 3 * time.Second
)

var validLabel = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._-]{0,59}$`)

// Batch is passes to be made.
type Batch struct {
	Count int
	Life  time.Duration
	Label string
	Staff bool
}

// MakePasses signs new passes. The room keeps no list of them, only their number.
// The control is the room's own, or a dry run of it, with which none are made.
func (r *Room) MakePasses(control *live.Control, by string, batch Batch) (
	passes []string, expires time.Time, warning string, err error,
) {
	s, name := r.current(), strings.TrimSpace(batch.Label)
	switch {
	case s == offState:
		err = live.ErrNotRunning
	case batch.Count < 1 || batch.Count > maxPasses:
		err = live.Refuse("count %d: want 1 to %d", batch.Count, maxPasses)
	case batch.Life < time.Second || batch.Life > maxPassLife:
		err = live.Refuse("ttl %q: want 1s to 366d", batch.Life)
	case name != "" && !validLabel.MatchString(name):
		err = live.Refuse("label %.100q: want a letter or a digit, and up to 59 more or spaces, dots, - and _", name)
	case batch.Staff:
		name = cmp.Or(name, "staff")
	}
	if err != nil {
		return nil, expires, "", err
	}
	expires = clock.Shown(s.now().Add(batch.Life))
	until, label := admission.Time(expires.UnixNano()), ticket.Label{Staff: batch.Staff}
	added := live.Label{Staff: batch.Staff, Made: batch.Count, Expires: until}
	if label.Tag, warning, err = control.AddPasses(by, cmp.Or(name, "unlabelled"), added); err != nil {
		return nil, expires, "", err
	}
	opening := max(s.OpensAt, s.record.NextEntry(s.config.Given, s.config.Schedule, s.now()))
	if until < opening && !batch.Staff {
		at := opening.UTC().Format(time.RFC3339)
		warning = live.Sentences("these passes expire before the opening at "+at+"; give a longer ttl", warning)
	}
	for control == r.Live && len(passes) < batch.Count {
		passes = append(passes, s.signer.SignPass(label.NewPass(until)))
	}
	return passes, expires, warning, nil
}

// LabelCounts are a label's passes, as the API lists them.
type LabelCounts struct {
	Label string `json:"label"`
	Staff bool   `json:"staff"`
	Made  int    `json:"made"`
	// Used counts, for staff links, the browsers that have opened one.
	Used      int       `json:"used"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Labels lists them in order of name.
func (r *Room) Labels() []LabelCounts {
	r.keepPassUses()
	labels, list := r.current().record.Sale.Labels, []LabelCounts{}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		label := labels[name]
		if !label.Staff { // a pass whose place was given up can be used again
			label.Used = min(label.Used, label.Made)
		}
		list = append(list, LabelCounts{name, label.Staff, label.Made, label.Used, clock.Shown(label.Expires)})
	}
	return list
}

// passUses are those that the labels' record does not have yet, by tag.
type passUses struct {
	mu    sync.Mutex
	byTag map[uint32]int
}

func (r *Room) countPassUse(s *state, pass admission.Pass) {
	label, _ := ticket.LabelOf(pass)
	name := ""
	for each, known := range s.record.Sale.Labels {
		if known.Tag == label.Tag {
			name = each
		}
	}
	r.ledger.CountPass(s.now(), cmp.Or(name, "unlabelled"))
	if name == "" {
		return
	}
	r.uses.mu.Lock()
	defer r.uses.mu.Unlock()
	if r.uses.byTag == nil {
		r.uses.byTag = map[uint32]int{}
		time.AfterFunc(usesKeptEvery, r.keepPassUses)
	}
	r.uses.byTag[label.Tag]++
}

func (r *Room) keepPassUses() {
	r.uses.mu.Lock()
	uses := r.uses.byTag
	r.uses.byTag = nil
	r.uses.mu.Unlock()
	if uses != nil {
		r.Live.AddUses(uses)
	}
}

func (s *state) isWithdrawn(pass admission.Pass) bool {
	label, found := ticket.LabelOf(pass)
	return found && s.record.Sale.Withdrawn[label.Tag] != 0
}

// readPass verifies the text of a pass, and takes one that has been withdrawn for no pass.
func (s *state) readPass(text string) (admission.Pass, bool) {
	pass, genuine := s.signer.VerifyPass(trimPass(text))
	if !genuine || s.isWithdrawn(pass) {
		return admission.Pass{}, false
	}
	return pass, true
}

// trimPass drops the punctuation that mail and chat programs take into a link from the sentence around it.
func trimPass(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	return strings.TrimSuffix(text, strings.TrimLeft(text, letters))
}

func (s *state) readStaffPass(text string) (pass admission.Pass, isGood bool) {
	pass, _ = s.readPass(text)
	label, _ := ticket.LabelOf(pass)
	return pass, label.Staff && s.now() < pass.Expires
}

// admitStaff lets a staff pass through, whether it is in the link or in the cookie that the link has set.
func (r *Room) admitStaff(s *state, visitor *Visitor) (decision Decision, isStaff bool) {
	inLink, linkIsGood := s.readStaffPass(visitor.Pass)
	var inCookie admission.Pass
	for text := range cookieValues(visitor.Cookies, s.staffCookie) {
		inCookie, isStaff = s.readStaffPass(text)
		break
	}
	if !linkIsGood && !isStaff {
		return decision, false
	}
	decision = r.Exempt(observe.Staff)
	decision.HadTicket, decision.HadPass = isStaff, linkIsGood
	if linkIsGood && inLink != inCookie {
		decision.CookieName, decision.Ticket = s.staffCookie, trimPass(visitor.Pass)
		decision.CookieLife = inLink.Expires.Sub(s.now())
		if visitor.Purpose == admission.Browse {
			r.countPassUse(s, inLink)
		}
	}
	return decision, true
}
