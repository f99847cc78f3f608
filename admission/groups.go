package admission

import (
	"encoding/binary"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/tuning"
	"github.com/caddywaitingroom/caddy-waitingroom/table"
)

// Group is the rows that were made from one address. A row stays in its group wherever its holder goes.
// The zero Group is none, and is not counted.
type Group uint32

// Group returns the group of the rows that are made from this address.
func (a Address) Group() Group { return Group(a>>32) ^ Group(a) }

// Holding is how many seats, turns and places a group has.
type Holding struct {
	Group Group
	Rows  int
}

// groups counts the rows of each. Nearly all have one, so those take as little memory as they can.
type groups struct {
	single  map[[4]byte]bool
	several map[Group]int32
	// In busiest, Since is minus the number of rows. A group that drops out comes back when that next changes.
	busiest table.Table[struct{}]
}

func newGroups() *groups { return &groups{single: map[[4]byte]bool{}, several: map[Group]int32{}} }

func (g Group) bytes() (b [4]byte) {
	binary.BigEndian.PutUint32(b[:], uint32(g))
	return b
}

func (all *groups) rows(g Group) int {
	if all.single[g.bytes()] {
		return 1
	}
	return int(all.several[g])
}

func (all *groups) add(g Group, change int) {
	if g == 0 {
		return
	}
	var id ID
	binary.BigEndian.PutUint32(id[:], uint32(g))
	rows := all.rows(g) + change
	if rows > 1 {
		delete(all.single, g.bytes())
		all.several[g] = int32(rows)
		all.busiest.Put(table.Row[struct{}]{Key: table.Key{Since: Time(-rows), ID: id}})
		if all.busiest.Len() > tuning.MaxBusiest {
			all.busiest.Delete(all.busiest.Slice(tuning.MaxBusiest, 1)[0].ID)
		}
		return
	}
	delete(all.several, g)
	all.busiest.Delete(id)
	if rows == 1 {
		all.single[g.bytes()] = true
	} else {
		delete(all.single, g.bytes())
	}
}

// grouped is a table that keeps the groups' counts. A row must not change its group while it is in it.
type grouped[V interface{ groupOf() Group }] struct {
	table.Table[V]
	groups *groups
}

func (s seat) groupOf() Group   { return s.group }
func (w waiter) groupOf() Group { return w.group }

func (t *grouped[V]) Put(row table.Row[V]) {
	before := t.Len()
	t.Table.Put(row)
	if t.Len() > before {
		t.groups.add(row.Value.groupOf(), 1)
	}
}

func (t *grouped[V]) Delete(id ID) (table.Row[V], bool) {
	row, found := t.Table.Delete(id)
	t.groups.add(row.Value.groupOf(), -1)
	return row, found
}

// releaseGroupsLocked gives the maps' memory back once a crowd has gone.
func (m *Memory) releaseGroupsLocked() {
	if m.seats.Len()+m.queue.Len() == 0 {
		*m.groups = *newGroups()
	}
}

func (m *Memory) isAtAddressLimitLocked(address Address) bool {
	limit := m.rules.MaxPerIP
	return limit > 0 && m.rules.Gate != GateReleased && m.groups.rows(address.Group()) >= limit
}

// Busiest returns the 1,000 largest groups that have more than one row, largest first.
func (m *Memory) Busiest(Time) (holdings []Holding, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, row := range m.groups.busiest.Slice(0, tuning.MaxBusiest) {
		holdings = append(holdings, Holding{Group(binary.BigEndian.Uint32(row.ID[:])), int(-row.Since)})
	}
	return holdings, nil
}
