package cli

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/live"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

// removedReply is the API's answer to a removal.
type removedReply struct {
	Removed int `json:"removed"`
}

type passesRequest struct {
	Count int    `json:"count"`
	TTL   string `json:"ttl,omitempty"`
	URL   string `json:"url,omitempty"`
}

type passesReply struct {
	Passes    []string  `json:"passes"`
	Links     []string  `json:"links"`
	ExpiresAt time.Time `json:"expires_at"`
}

func gateCommand(name string, gate live.Gate, short string) *cobra.Command {
	var message string
	cmd := roomCommand(&cobra.Command{Use: name + " [room]", Short: short}, func(in *invocation) error {
		body := map[string]string{"gate": string(gate)}
		if in.Flag("message").Changed {
			body["message"] = message
		}
		return callAndPrint(in, http.MethodPut, "/gate", body, in.printStatus)
	})
	help := "Also set the message for those who wait"
	if gate == live.Paused || gate == live.Closed {
		help = "A message for those who wait, until the gate moves again"
	}
	cmd.Flags().StringVarP(&message, "message", "m", "", help)
	return cmd
}

func removeCommand() *cobra.Command {
	var revoke bool
	cmd := apiCommand(&cobra.Command{
		Use:   "remove [room] id...",
		Short: "Drops rows from the tables; a valid ticket brings its row back, unless it is revoked",
	}, func(in *invocation) error {
		if len(in.args) == 0 {
			return errors.New("name the ids, as the commands inside and queue list them")
		}
		body := map[string]any{"ids": in.args, "revoke": revoke}
		return callAndPrint(in, http.MethodPost, "/remove", body, func(reply removedReply) {
			fmt.Fprintf(in.OutOrStdout(), "Removed %d of %d.\n", reply.Removed, len(in.args))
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
	}, func(in *invocation) error {
		return callAndPrint(in, http.MethodPost, "/passes", asked, func(reply passesReply) {
			lines := reply.Links
			if lines == nil {
				lines = reply.Passes
				in.PrintErrf("Add each to a page's address as ?%s=, or give --url for whole links.\n", room.PassParameter)
			}
			fmt.Fprintln(in.OutOrStdout(), strings.Join(lines, "\n"))
			in.PrintErrln("Valid until", reply.ExpiresAt.Format(time.RFC3339))
		})
	})
	cmd.Flags().IntVarP(&asked.Count, "count", "n", 1, "How many")
	cmd.Flags().StringVar(&asked.TTL, "ttl", "24h", "How long they can be used")
	cmd.Flags().StringVar(&asked.URL, "url", "", "The page to make links to")
	return cmd
}

func clearCommand() *cobra.Command {
	var sure bool
	cmd := roomCommand(&cobra.Command{
		Use:   "clear [room]",
		Short: "Empties the tables and voids every ticket, as after a load test",
	}, func(in *invocation) error {
		if err := in.chooseRoom(); err != nil {
			return err
		}
		if !sure && term.IsTerminal(int(os.Stdin.Fd())) {
			in.PrintErrf("Everyone in room %s loses their seat or place. Go on? [y/N] ", in.room)
			var answer string
			_, _ = fmt.Scanln(&answer) // no answer means no
			if !strings.HasPrefix(strings.ToLower(answer), "y") {
				return errors.New("nothing was cleared")
			}
		}
		return callAndPrint(in, http.MethodPost, "/clear", nil, in.printStatus)
	})
	cmd.Flags().BoolVarP(&sure, "yes", "y", false, "Do not ask first; without a terminal it never asks")
	return cmd
}
