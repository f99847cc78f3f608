package admin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "waiting-room",
		Short: "Watches and steers waiting rooms",
		Long: `Watches and steers the waiting rooms of a running Caddy, through its admin API.

If there are several rooms, name one with --room or as the first argument.

The exit code is 0 on success, 1 if the request was wrong or refused, and 2 if
the admin API could not be reached.`,
		CobraFunc: func(root *cobra.Command) {
			root.AddCommand(
				statusCommand(), tableCommand(room.Inside, "Lists who has a seat"), tableCommand(room.Queue, "Lists who is waiting"), adviceCommand(),
				setCommand(), unsetCommand(), removeCommand(), clearCommand(), passesCommand(), pageCommand(),
				gateCommand("release", room.Released, "Lets everyone in at once, whatever the capacity"),
				gateCommand("pause", room.Paused, "Gives no new seats, and keeps the line"),
				gateCommand("close", room.Closed, "Gives no new seats or places, and tells waiters to stop"),
				gateCommand("resume", room.Normal, "Returns the gate to normal"),
			)
			// Without these, a mistyped command prints the help and succeeds.
			root.Args, root.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		},
	})
}

const exitUnreachable = 2

// terminal is one run of a command that uses the admin API.
type terminal struct {
	*cobra.Command
	args []string

	address, config, adapter string
	room                     string
	asJSON                   bool
	// rooms are as they were when the command began.
	rooms []room.Status
}

type unreachableError struct{ error }

// apiCommand completes a command with the flags and the error handling that all share.
func apiCommand(cmd *cobra.Command, run func(*terminal) error) *cobra.Command {
	t := &terminal{Command: cmd}
	flags := cmd.Flags()
	flags.StringVar(&t.address, "address", "", "The address of the admin API, if it is not the default")
	flags.StringVarP(&t.config, "config", "c", "", "A config file from which to read that address")
	flags.StringVarP(&t.adapter, "adapter", "a", "", "The adapter for that file")
	flags.StringVarP(&t.room, "room", "r", "", "The room, if there are several")
	flags.BoolVar(&t.asJSON, "json", false, "Print the API's JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		t.args = args
		err := t.connect()
		if err == nil {
			err = run(t)
		}
		if errors.As(err, new(unreachableError)) {
			// The only way to another exit code.
			return caddycmd.WrapCommandFuncForCobra(func(caddycmd.Flags) (int, error) { return exitUnreachable, err })(cmd, args)
		}
		return err
	}
	return cmd
}

// roomCommand is an apiCommand that takes no argument but the room.
func roomCommand(cmd *cobra.Command, run func(*terminal) error) *cobra.Command {
	return apiCommand(cmd, func(t *terminal) error {
		if len(t.args) > 0 {
			return fmt.Errorf("no room %q: the rooms are %v", t.args[0], t.roomNames())
		}
		return run(t)
	})
}

func (t *terminal) connect() (err error) {
	if t.address, err = caddycmd.DetermineAdminAPIAddress(t.address, nil, t.config, t.adapter); err != nil {
		return err
	}
	if t.rooms, err = t.fetchRooms(); err != nil {
		return err
	}
	if t.room == "" && len(t.args) > 0 && slices.Contains(t.roomNames(), t.args[0]) {
		takesOptions := t.Name() == "set" || t.Name() == "unset"
		if _, isOption := settings.Lookup(t.args[0]); !isOption || !takesOptions {
			t.room, t.args = t.args[0], t.args[1:]
		}
	}
	return nil
}

func (t *terminal) fetchRooms() ([]room.Status, error) {
	var reply struct{ Rooms []room.Status }
	body, err := t.request(http.MethodGet, "", nil)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&reply)
	return reply.Rooms, err
}

func (t *terminal) roomNames() (names []string) {
	for _, status := range t.rooms {
		names = append(names, status.Name)
	}
	return names
}

// path never guesses among several rooms, since a wrong release cannot be undone.
func (t *terminal) path(route string) (string, error) {
	switch {
	case t.room != "":
	case len(t.rooms) == 0:
		return "", errors.New("this Caddy has no waiting room")
	case len(t.rooms) == 1:
		t.room = t.rooms[0].Name
	default:
		return "", fmt.Errorf("name the room with --room: the rooms are %v", t.roomNames())
	}
	return "/" + url.PathEscape(t.room) + route, nil
}

func (t *terminal) request(method, path string, body []byte) (io.ReadCloser, error) {
	// Each call has a transport of its own, whose idle connections would pile up under --watch.
	headers := http.Header{"Connection": {"close"}, "User-Agent": {commandAgent}}
	response, err := caddycmd.AdminAPIRequest(t.address, method, "/waiting_room/rooms"+path, headers, bytes.NewReader(body))
	if err == nil {
		return response.Body, nil
	}
	if strings.HasPrefix(err.Error(), "performing request") {
		return nil, unreachableError{fmt.Errorf("cannot reach Caddy's admin API at %s; is it running? Give --address or --config if it listens elsewhere (%w)", t.address, err)}
	}
	var refusal struct{ Error string }
	if start := strings.Index(err.Error(), "{"); start >= 0 && json.Unmarshal([]byte(err.Error()[start:]), &refusal) == nil {
		return nil, errors.New(refusal.Error)
	}
	return nil, err
}

// ask calls a route of the room, and prints the reply: as it is with --json, or else through show.
// Rows that were not found are an error either way.
func ask[T any](t *terminal, method, route string, body any, show func(T)) error {
	raw, err := t.exchange(method, route, body)
	if err != nil {
		return err
	}
	var reply T
	var notes struct {
		Warning  string
		NotFound []string `json:"not_found"`
	}
	if err := errors.Join(json.Unmarshal(raw, &reply), json.Unmarshal(raw, &notes)); err != nil {
		return err
	}
	if notes.Warning != "" {
		t.PrintErrln("Warning:", notes.Warning)
	}
	if t.asJSON {
		_, err = t.OutOrStdout().Write(raw)
	} else {
		show(reply)
	}
	if len(notes.NotFound) > 0 {
		return fmt.Errorf("no row for %s", strings.Join(notes.NotFound, ", "))
	}
	return err
}

// exchange sends the body as JSON, or as it is if it is bytes.
func (t *terminal) exchange(method, route string, body any) ([]byte, error) {
	path, err := t.path(route)
	if err != nil {
		return nil, err
	}
	encoded, isBytes := body.([]byte)
	if body != nil && !isBytes {
		if encoded, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	reply, err := t.request(method, path, encoded)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}
