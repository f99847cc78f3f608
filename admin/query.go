package admin

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/export"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/tables"
)

const (
	defaultLimit = 100
	maxSearch    = 1000
)

// tableQuery selects rows and columns of a table.
type tableQuery struct {
	table         tables.Name
	offset, limit int
	// matches tests one cell. It is nil without a search.
	matches func(string) bool
	// searched and shown are indexes of columns.
	searched, shown []int

	// total counts the rows that match. It is known once the rows have been read.
	total int
}

func (c *call) readTableQuery(table tables.Name) (q *tableQuery, err error) {
	q = &tableQuery{table: table, limit: math.MaxInt}
	if q.offset, err = c.number("offset", 0, "a whole number of at least 0"); err != nil {
		return nil, err
	}
	if !strings.EqualFold(c.query.Get("limit"), "all") {
		if q.limit, err = c.number("limit", defaultLimit, "a whole number of at least 0, or all"); err != nil {
			return nil, err
		}
	}
	if q.searched, err = columnIndexes(c.query, "column", table); err != nil {
		return nil, err
	}
	if q.shown, err = columnIndexes(c.query, "columns", table); err != nil {
		return nil, err
	}
	q.matches, err = c.search()
	return q, err
}

func (c *call) number(name string, fallback int, want string) (int, error) {
	if !c.query.Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.query.Get(name))
	if err != nil || n < 0 {
		return 0, fail(http.StatusBadRequest, "%s %.100q: want %s", name, c.query.Get(name), want)
	}
	return n, nil
}

// columnIndexes returns the columns that a parameter names, or all.
func columnIndexes(query url.Values, parameter string, table tables.Name) (indexes []int, err error) {
	all := table.Columns()
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(query[parameter], ","), ",", " ")))
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		index := slices.Index(all, name)
		if index < 0 {
			return nil, fail(http.StatusBadRequest, "%s %.100q: want any of %s", parameter, name, strings.Join(all, ", "))
		}
		if !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	}
	return indexes, nil
}

// search returns the test for a cell that the parameter q or regexp asks for, or nil.
func (c *call) search() (func(string) bool, error) {
	text, pattern := strings.ToLower(strings.TrimSpace(c.query.Get("q"))), c.query.Get("regexp")
	// With q, regexp=true or regexp=false says whether q is a pattern.
	isPattern, err := strconv.ParseBool(pattern)
	if err == nil && c.query.Has("q") {
		pattern = ""
		if isPattern {
			text, pattern = "", c.query.Get("q")
		}
	}
	switch {
	case len(text)+len(pattern) > maxSearch:
		return nil, fail(http.StatusBadRequest, "the search is over %d characters", maxSearch)
	case text != "" && pattern != "":
		return nil, fail(http.StatusBadRequest, "q and regexp are both given: want one of them")
	case text != "":
		return func(cell string) bool { return strings.Contains(strings.ToLower(cell), text) }, nil
	case pattern != "":
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fail(http.StatusBadRequest, "regexp %.100q: %w", pattern, err)
		}
		return compiled.MatchString, nil
	}
	return nil, nil
}

// run returns the selected part of the table. A search has to read all of it.
func (q *tableQuery) run(ctx context.Context, from *room.Room) (export.Table, error) {
	offset, limit, skip := q.offset, q.limit, 0
	if q.matches != nil {
		offset, limit, skip = 0, math.MaxInt, q.offset
	}
	listing, err := from.List(q.table, offset, limit)
	if err != nil {
		return export.Table{}, err
	}
	rows := func(yield func([]any, error) bool) {
		found := 0
		for row, err := range listing.Rows {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !q.selects(row) {
				continue
			}
			found++
			onPage := found > skip && found-skip <= q.limit
			if onPage && !yield(pick(row, q.shown), nil) {
				return
			}
		}
		q.total = listing.Total
		if q.matches != nil {
			q.total = found
		}
	}
	return export.Table{Columns: pick(q.table.Columns(), q.shown), Rows: rows}, nil
}

func (q *tableQuery) selects(row []any) bool {
	if q.matches == nil {
		return true
	}
	return slices.ContainsFunc(q.searched, func(column int) bool { return q.matches(export.Text(row[column])) })
}

func pick[T any](all []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = all[index]
	}
	return picked
}
