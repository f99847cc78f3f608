package admin

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

func (t *terminal) printSettings(reply room.LiveSettings) {
	rows := [][]any{{"OPTION", "VALUE", ""}}
	for _, option := range settings.Options {
		value, live := reply.Settings[option.Name]
		if !live {
			continue
		}
		if number, ok := value.(float64); ok {
			value = strconv.FormatFloat(number, 'f', -1, 64)
		} else if option.Default == "" {
			value = fmt.Sprintf("%q", value)
		}
		note := ""
		if slices.Contains(reply.Overridden, option.Name) {
			note = "overrides the config"
		}
		rows = append(rows, []any{option.Name, value, note})
	}
	t.printTable(rows...)
}

func setCommand() *cobra.Command {
	var file string
	cmd := apiCommand(&cobra.Command{
		Use:   "set [room] [option=value]...",
		Short: "Changes live settings, all or none; without any, shows them",
		Example: `  caddy waiting-room set capacity=1500 refresh=10s
  caddy waiting-room set --json > settings.json
  caddy waiting-room set --file settings.json`,
	}, func(t *terminal) error {
		switch {
		case file != "" && len(t.args) > 0:
			return errors.New("give either --file or options")
		case file != "":
			exported, err := readText(file)
			if err != nil {
				return err
			}
			return ask(t, http.MethodPatch, "/settings", exported, t.printSettings)
		case len(t.args) == 0:
			return ask(t, http.MethodGet, "/settings", nil, t.printSettings)
		}
		options := map[string]string{}
		for args := t.args; len(args) > 0; args = args[1:] {
			name, value, joined := strings.Cut(args[0], "=")
			if !joined { // as in a Caddyfile
				if _, err := settings.LookupLive(name); err != nil {
					return err
				}
				if args = args[1:]; len(args) == 0 {
					return fmt.Errorf("%s has no value: want %s=<value>", name, name)
				}
				value = args[0]
			}
			options[name] = value
		}
		return ask(t, http.MethodPatch, "/settings", options, t.printSettings)
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "Import the JSON in this file, or with - on standard input")
	return cmd
}

// readText also reads the UTF-16 that PowerShell's > writes.
func readText(path string) ([]byte, error) {
	in := os.Stdin
	if path != "-" {
		var err error
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer in.Close()
	}
	return io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxBody+1))
}

func unsetCommand() *cobra.Command {
	var all bool
	cmd := apiCommand(&cobra.Command{Use: "unset [room] option...", Short: "Returns live settings to the config's values"}, func(t *terminal) error {
		if all == (len(t.args) > 0) {
			return errors.New("name the options, or give --all")
		}
		if all {
			return ask(t, http.MethodDelete, "/settings", nil, t.printSettings)
		}
		options := map[string]any{}
		for _, name := range t.args {
			options[name] = nil
		}
		return ask(t, http.MethodPatch, "/settings", options, t.printSettings)
	})
	cmd.Flags().BoolVar(&all, "all", false, "Every option")
	return cmd
}

func gateCommand(name string, gate room.Gate, short string) *cobra.Command {
	var message string
	cmd := roomCommand(&cobra.Command{Use: name + " [room]", Short: short}, func(t *terminal) error {
		// First, since a page that learns of a closed gate asks no more.
		if t.Flag("message").Changed {
			if _, err := t.exchange(http.MethodPatch, "/settings", map[string]string{"message": message}); err != nil {
				return err
			}
		}
		return ask(t, http.MethodPut, "/gate", map[string]room.Gate{"gate": gate}, func(status room.Status) { t.printStatuses(status) })
	})
	cmd.Flags().StringVarP(&message, "message", "m", "", "Also set the message for those who wait")
	return cmd
}

func removeCommand() *cobra.Command {
	var revoke bool
	cmd := apiCommand(&cobra.Command{Use: "remove [room] id...", Short: "Drops rows from the tables; a valid ticket brings its row back, unless it is revoked"}, func(t *terminal) error {
		if len(t.args) == 0 {
			return errors.New("name the ids, as the commands inside and queue list them")
		}
		return ask(t, http.MethodPost, "/remove", map[string]any{"ids": t.args, "revoke": revoke}, func(reply removedReply) {
			fmt.Fprintf(t.OutOrStdout(), "Removed %d of %d.\n", reply.Removed, len(t.args))
		})
	})
	cmd.Flags().BoolVar(&revoke, "revoke", false, "Also void their tickets, so that they start again as newcomers")
	return cmd
}

func passesCommand() *cobra.Command {
	var asked passesRequest
	cmd := roomCommand(&cobra.Command{
		Use:     "passes [room]",
		Short:   "Makes passes, each of which puts one visitor at the front of the line",
		Example: "  caddy waiting-room passes --count 200 --ttl 7d --url https://shop.example.com/sale > links.txt",
	}, func(t *terminal) error {
		return ask(t, http.MethodPost, "/passes", asked, func(reply passesReply) {
			lines := reply.Links
			if lines == nil {
				lines = reply.Passes
				t.PrintErrf("Add each to a page's address as ?%s=, or give --url for whole links.\n", room.PassParameter)
			}
			fmt.Fprintln(t.OutOrStdout(), strings.Join(lines, "\n"))
			t.PrintErrln("Valid until", reply.ExpiresAt.Format(time.RFC3339))
		})
	})
	cmd.Flags().IntVarP(&asked.Count, "count", "n", 1, "How many")
	cmd.Flags().StringVar(&asked.TTL, "ttl", "24h", "How long they can be used")
	cmd.Flags().StringVar(&asked.URL, "url", "", "The page to make links to")
	return cmd
}

func clearCommand() *cobra.Command {
	var sure bool
	cmd := roomCommand(&cobra.Command{Use: "clear [room]", Short: "Empties the tables and voids every ticket, as after a load test"}, func(t *terminal) error {
		if _, err := t.path(""); err != nil {
			return err
		}
		if !sure && term.IsTerminal(int(os.Stdin.Fd())) {
			t.PrintErrf("Everyone in room %s loses their seat or place. Go on? [y/N] ", t.room)
			var answer string
			if _, _ = fmt.Scanln(&answer); !strings.HasPrefix(strings.ToLower(answer), "y") {
				return errors.New("nothing was cleared")
			}
		}
		return ask(t, http.MethodPost, "/clear", nil, func(status room.Status) { t.printStatuses(status) })
	})
	cmd.Flags().BoolVarP(&sure, "yes", "y", false, "Do not ask first; without a terminal it never asks")
	return cmd
}
