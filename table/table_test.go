package table

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless -rapid.seed gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// plain is the table as a sorted slice.
type plain []Row[int]

func (p plain) without(id ID) plain {
	return slices.DeleteFunc(p, func(r Row[int]) bool { return r.ID == id })
}

func (p plain) with(row Row[int]) plain {
	p = append(p.without(row.ID), row)
	slices.SortFunc(p, func(a, b Row[int]) int { return a.compare(&b.Key) })
	return p
}

func (p plain) where(keep func(Row[int]) bool) plain {
	return slices.DeleteFunc(slices.Clone(p), func(r Row[int]) bool { return !keep(r) })
}

func wantFirst(t *rapid.T, of plain) func(Row[int], bool) {
	return func(got Row[int], ok bool) {
		if ok != (len(of) > 0) || ok && got != of[0] {
			t.Fatalf("got %v, %v; want the first of %v", got, ok, of)
		}
	}
}

func TestTableAgreesWithPlainSlice(t *testing.T) {
	ids := rapid.Map(rapid.ByteRange(0, 60), func(b byte) ID { return ID{b} })
	times := rapid.Map(rapid.IntRange(0, 20), func(n int) Time { return Time(n) })
	states := rapid.SampledFrom([]State{0, 1})

	rapid.Check(t, func(t *rapid.T) {
		var table Table[int]
		var model plain
		key := func(t *rapid.T) Key { return Key{times.Draw(t, "since"), ids.Draw(t, "id")} }
		put := func(t *rapid.T, key Key) {
			row := Row[int]{key, times.Draw(t, "at"), rapid.Int().Draw(t, "value"), states.Draw(t, "state")}
			table.Put(row)
			model = model.with(row)
		}
		for range rapid.IntRange(0, 50).Draw(t, "rows") {
			put(t, key(t))
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) { put(t, key(t)) },
			"change in place": func(t *rapid.T) {
				if len(model) > 0 {
					put(t, rapid.SampledFrom(model).Draw(t, "row").Key)
				}
			},
			"delete": func(t *rapid.T) {
				id := ids.Draw(t, "id")
				want := wantFirst(t, model.where(func(r Row[int]) bool { return r.ID == id }))
				want(table.Get(id))
				want(table.Delete(id))
				model = model.without(id)
			},
			"due": func(t *rapid.T) {
				state, cutoff := states.Draw(t, "state"), times.Draw(t, "cutoff")
				due := model.where(func(r Row[int]) bool { return r.State == state && r.At <= cutoff })
				wantFirst(t, due)(table.Due(state, cutoff))
			},
			"rank": func(t *rapid.T) {
				key := key(t)
				var want Counts
				for _, r := range model.where(func(r Row[int]) bool { return r.compare(&key) < 0 }) {
					want[r.State]++
				}
				through := len(model.where(func(r Row[int]) bool { return r.compare(&key) <= 0 }))
				if table.Before(key) != want || table.Through(key) != through {
					t.Fatalf("before %v, through %d; want %v, %d", table.Before(key), table.Through(key), want, through)
				}
			},
			"slice": func(t *rapid.T) {
				offset, limit := rapid.IntRange(0, 70).Draw(t, "offset"), rapid.IntRange(0, 70).Draw(t, "limit")
				want := model[min(offset, len(model)):min(offset+limit, len(model))]
				if got := table.Slice(offset, limit); !slices.Equal(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
			},
			"": func(t *rapid.T) {
				if got := table.Slice(0, 100); !slices.Equal(got, model) || table.Len() != len(model) {
					t.Fatalf("table holds %v, want %v", got, model)
				}
				for state := range State(2) {
					rows := model.where(func(r Row[int]) bool { return r.State == state })
					earliest := Never
					for _, r := range rows {
						earliest = min(earliest, r.At)
					}
					wantFirst(t, rows)(table.First(state))
					if table.Count(state) != len(rows) || table.Earliest(state) != earliest {
						t.Fatalf("state %d: count %d, earliest %d; want %d, %d",
							state, table.Count(state), table.Earliest(state), len(rows), earliest)
					}
				}
			},
		})
	})
}

func TestRowsInOrderOfArrivalStayShallowAndMemoryIsGivenBack(t *testing.T) {
	const rows = 20_000
	var table Table[int]
	for i := range rows {
		table.Put(Row[int]{Key: Key{Time(i), NewID()}})
	}
	var depth func(ref) int
	depth = func(at ref) int {
		if at == none {
			return 0
		}
		return 1 + max(depth(table.nodes.at(at).left), depth(table.nodes.at(at).right))
	}
	if got := depth(table.root); got > 80 {
		t.Errorf("depth %d for %d rows", got, rows)
	}
	for _, row := range table.Slice(0, rows) {
		table.Delete(row.ID)
	}
	if table.nodes.blocks != nil || table.byID != nil {
		t.Errorf("an emptied table still holds %d blocks", len(table.nodes.blocks))
	}
}

func TestParseID(t *testing.T) {
	id := NewID()
	for _, text := range []string{id.String(), strings.ToUpper(id.String())} {
		if got, err := ParseID(text); got != id || err != nil {
			t.Errorf("ParseID(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", id.String()[2:], id.String() + "00", strings.Repeat("x", 32)} {
		if _, err := ParseID(text); err == nil {
			t.Errorf("ParseID(%q) gave no error", text)
		}
	}
}
