package room

import (
	"fmt"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
)

// Clear empties the tables and voids every ticket so far.
func (r *Room) Clear(by string) (warning string, err error) {
	return r.Live.Clear(by, r.runner.Clear)
}

// Remove drops the rows of these identities from the given tables, and returns those that had none.
func (r *Room) Remove(by string, ids []admission.ID, revoke bool, from ...tables.Name) ([]admission.ID, error) {
	s := r.current()
	missing, err := s.remove(ids, revoke, from)
	if err != nil {
		return nil, err
	}
	if len(missing) < len(ids) {
		s.host.Log.Info("rows removed",
			zap.Int("rows", len(ids)-len(missing)), zap.Bool("revoked", revoke), zap.String("by", by))
		r.noteChange(fmt.Sprintf("%d rows removed", len(ids)-len(missing)), by)
	}
	return missing, nil
}

func (s *state) remove(ids []admission.ID, revoke bool, from []tables.Name) (missing []admission.ID, err error) {
	missing = ids
	for _, table := range from {
		if s.tables != nil && err == nil {
			missing, err = s.tables.Remove(table, missing, revoke)
		}
	}
	return missing, err
}
