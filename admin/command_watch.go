package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/advice"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

const watchInterval = 2 * time.Second

func (t *terminal) printTable(rows ...[]any) {
	out := tabwriter.NewWriter(t.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprint(cell)
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	_ = out.Flush() // nowhere is left to report it
}

func (t *terminal) printStatuses(statuses ...room.Status) {
	rows := [][]any{{"ROOM", "MODE", "GATE", "CAPACITY", "INSIDE", "CALLED", "WAITING", "WAIT", "ADMITTED/MIN", ""}}
	for _, s := range statuses {
		var wait any = time.Duration(s.ETASeconds) * time.Second
		if s.Gate == room.Paused || s.Gate == room.Closed {
			wait = "-"
		}
		note := ""
		if s.Backlog {
			note = "backlog alert"
		}
		if s.OpensInSeconds > 0 {
			note = strings.TrimSuffix(fmt.Sprintf("opens in %v, %s", time.Duration(s.OpensInSeconds)*time.Second, note), ", ")
		}
		if s.Rehearsal != nil {
			note = fmt.Sprintf("%d visitors: would admit %d, would queue %d", s.Population, s.WouldAdmit, s.WouldQueue)
		}
		if s.Store != nil && !s.Store.Up {
			note = fmt.Sprintf("store down for %d s, failing %s: %s", s.Store.DownSeconds, s.Store.OnError, s.Store.Error)
		}
		rows = append(rows, []any{s.Name, s.Mode, s.Gate, s.Capacity, s.Inside, s.Called, s.Waiting, wait, s.AdmittedLastMinute, note})
	}
	t.printTable(rows...)
	for _, s := range statuses {
		if s.Store != nil {
			for _, warning := range s.Store.Warnings {
				t.PrintErrf("Warning for %s: %s\n", s.Name, warning)
			}
		}
	}
}

func statusCommand() *cobra.Command {
	var watch bool
	cmd := roomCommand(&cobra.Command{Use: "status [room]", Short: "Shows the state of every room, or of one"}, func(t *terminal) error {
		redraw := watch && !t.asJSON && term.IsTerminal(int(os.Stdout.Fd()))
		for ; ; time.Sleep(watchInterval) {
			if redraw {
				fmt.Print("\x1b[H\x1b[2J")
			}
			if watch && !t.asJSON {
				fmt.Fprintln(t.OutOrStdout(), time.Now().Format(time.TimeOnly))
			}
			err := t.showStatus()
			// A watch rides out a restart.
			if !watch || err != nil && !errors.As(err, new(unreachableError)) {
				return err
			}
			if err != nil {
				t.PrintErrln(err)
			}
		}
	})
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "Show it again every two seconds, until Ctrl-C")
	return cmd
}

func (t *terminal) showStatus() error {
	if t.room != "" {
		return ask(t, http.MethodGet, "", nil, func(status room.Status) { t.printStatuses(status) })
	}
	rooms, err := t.fetchRooms()
	if err != nil {
		return err
	}
	if t.asJSON {
		return json.NewEncoder(t.OutOrStdout()).Encode(map[string]any{"rooms": rooms})
	}
	t.printStatuses(rooms...)
	return nil
}

func adviceCommand() *cobra.Command {
	return roomCommand(&cobra.Command{Use: "advice [room]", Short: "Proposes a capacity and a surge, and applies nothing"}, func(t *terminal) error {
		return ask(t, http.MethodGet, "/advice", nil, func(given advice.Advice) {
			for i, a := range []advice.Assessment{given.Capacity, given.Surge} {
				verdict := a.State
				if a.Value != nil {
					verdict = fmt.Sprint(verdict, " ", *a.Value)
				}
				fmt.Fprintf(t.OutOrStdout(), "%s: %s\n  %s\n", []string{"capacity", "surge"}[i], verdict, a.Reason)
			}
		})
	})
}

var tableFlags = []struct{ name, parameter, help string }{
	{"offset", "offset", "Rows to skip"},
	{"limit", "limit", "Rows to show, or all (default 100; for an export, all)"},
	{"search", "q", "Only rows that hold this text"},
	{"regexp", "regexp", "Only rows that match this regular expression"},
	{"column", "column", "The one column to search"},
	{"columns", "columns", "The columns to show, with commas"},
	{"format", "format", "Export as csv, xlsx or pdf (default: by the name in --output)"},
	{"separator", "separator", "For csv: one character, or tab"},
	{"sheet", "sheet", "For xlsx: the sheet's name"},
	{"orientation", "orientation", "For pdf: landscape or portrait"},
	{"page-size", "page_size", "For pdf: a3, a4, a5, letter or legal"},
}

func tableCommand(table room.TableName, short string) *cobra.Command {
	var output string
	cmd := roomCommand(&cobra.Command{Use: string(table) + " [room]", Short: short}, func(t *terminal) error {
		query := url.Values{}
		for _, flag := range tableFlags {
			if value := t.Flag(flag.name).Value.String(); value != "" {
				query.Set(flag.parameter, value)
			}
		}
		if output != "" || query.Has("format") {
			return t.export(table, query, output)
		}
		return ask(t, http.MethodGet, "/"+string(table)+"?"+query.Encode(), nil, func(reply listingReply) { t.printListing(table, query, reply) })
	})
	for _, flag := range tableFlags {
		cmd.Flags().String(flag.name, "", flag.help)
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "Export to this file")
	return cmd
}

type listingReply struct {
	Total int
	Rows  []map[string]json.RawMessage
}

func (t *terminal) printListing(table room.TableName, query url.Values, reply listingReply) {
	indexes, _ := columnIndexes(query, "columns", table) // the server has accepted them
	columns := pick(table.Columns(), indexes)
	rows := make([][]any, 1+len(reply.Rows))
	for _, name := range columns {
		rows[0] = append(rows[0], strings.ToUpper(name))
		for i, row := range reply.Rows {
			rows[i+1] = append(rows[i+1], strings.Trim(string(row[name]), `"`))
		}
	}
	t.printTable(rows...)
	t.PrintErrf("%d of %d rows\n", len(reply.Rows), reply.Total)
}

func (t *terminal) export(table room.TableName, query url.Values, output string) error {
	query.Set("format", cmp.Or(query.Get("format"), output[strings.LastIndex(output, ".")+1:]))
	query.Set("limit", cmp.Or(query.Get("limit"), "all"))
	if output == "" && slices.Contains([]string{"xlsx", "pdf"}, strings.ToLower(query.Get("format"))) && term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("that format is not for a terminal: give --output")
	}
	path, err := t.path("/" + string(table) + "?" + query.Encode())
	if err != nil {
		return err
	}
	body, err := t.request(http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if output == "" {
		_, err = io.Copy(t.OutOrStdout(), body)
		return err
	}
	// Only now, so that a refused export leaves an earlier file as it is.
	file, err := os.Create(output)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, body)
	return errors.Join(err, file.Close())
}
