package admin

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

const defaultLimit = 100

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

// listTable streams the rows, one to a line, so that the reply also reads well in a terminal.
func listTable[R any](c *call, list func(offset, limit int) (room.Listing[R], error)) error {
	offset, err := c.number("offset", 0, "a whole number of at least 0")
	if err != nil {
		return err
	}
	limit := math.MaxInt
	if !strings.EqualFold(c.query.Get("limit"), "all") {
		if limit, err = c.number("limit", defaultLimit, "a whole number of at least 0, or all"); err != nil {
			return err
		}
	}
	listing, err := list(offset, limit)
	if err != nil {
		return err
	}

	c.w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(c.w, `{"total":%d,"rows":[`, listing.Total)
	separator := "\n"
	for row, err := range listing.Rows {
		var line []byte
		if err == nil {
			line, err = json.Marshal(row)
		}
		if err == nil {
			_, err = fmt.Fprintf(c.w, "%s%s", separator, line)
		}
		if err != nil {
			// The status is sent already; a broken connection is the only honest signal left.
			panic(http.ErrAbortHandler)
		}
		separator = ",\n"
	}
	fmt.Fprint(c.w, "]}\n")
	return nil
}
