package room

import (
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/live"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
)

// sentBackFor is how long after the opening a group stays at the back of its draw, in case that is put off.
const sentBackFor = 24 * time.Hour

// RemoveGroup revokes the places that were taken from one address, whose holders then join again at the back.
// With all, it also revokes the seats, and the places that passes have put at the front.
func (r *Room) RemoveGroup(by string, group admission.Group, all bool) (removed int, warning string, err error) {
	s := r.current()
	if s.Mode != settings.Active {
		return 0, "", live.Refuse("the mode is %s: want active", s.Mode)
	}
	if s.now() < s.OpensAt { // or they would only draw again
		if warning, err = r.Live.SendBack(group, s.OpensAt.Add(sentBackFor)); err != nil {
			return 0, "", err
		}
	}
	members, err := s.tables.Members(group)
	if err != nil {
		return 0, "", err
	}
	ids, from, what := members.Places, []tables.Name{tables.Queue}, "sent to the back"
	if all {
		ids, from, what = slices.Concat(ids, members.ByPass, members.Seats), append(from, tables.Inside), "revoked"
	}
	missing, err := s.remove(ids, true, from)
	if err != nil {
		return 0, "", err
	}
	removed = len(ids) - len(missing)
	s.host.Log.Info("an address's rows "+what, zap.Int("rows", removed), zap.String("by", by))
	r.noteChange(fmt.Sprintf("%d rows of one address %s", removed, what), by)
	return removed, warning, nil
}
