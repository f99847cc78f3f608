package cli

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

type schedule struct {
	Steps []settings.WrittenStep `json:"steps"`
}

func scheduleCommand() *cobra.Command {
	var file, at string
	var reset, empty bool
	cmd := apiCommand(&cobra.Command{
		Use:   "schedule [room] [--at time option=value... gate=name]",
		Short: "Shows the timed changes of settings and the gate, adds one, or replaces them",
		Example: `  caddy waiting-room schedule --at "2030-05-17 18:00+02:00" gate=closed message="Sold out."
  caddy waiting-room schedule --json > schedule.json
  caddy waiting-room schedule --file schedule.json`,
	}, func(in *invocation) (err error) {
		method, body := http.MethodPut, any(schedule{[]settings.WrittenStep{}})
		switch {
		case at != "":
			body, err = in.scheduleWith(at)
		case len(in.args) > 0:
			err = errors.New("give the step's time with --at")
		case file != "":
			body, err = readText(file)
		case reset:
			method, body = http.MethodDelete, nil
		case !empty:
			method, body = http.MethodGet, nil
		}
		if err != nil {
			return err
		}
		return callAndPrint(in, method, "/schedule", body, in.printSchedule)
	})
	flags := cmd.Flags()
	flags.StringVar(&at, "at", "", "Add a step at this time, with its zone")
	flags.StringVarP(&file, "file", "f", "", "Replace all steps by the JSON in this file, or with - on standard input")
	flags.BoolVar(&empty, "clear", false, "Remove all steps")
	flags.BoolVar(&reset, "reset", false, "Return to the config's steps")
	cmd.MarkFlagsMutuallyExclusive("at", "file", "clear", "reset")
	return cmd
}

// scheduleWith returns the room's schedule, and in it a step that has the arguments' changes.
func (in *invocation) scheduleWith(at string) (all schedule, err error) {
	options, err := parseOptions(in.args)
	if err != nil {
		return all, err
	}
	step := settings.WrittenStep{At: at, Gate: options["gate"], Settings: map[string]json.RawMessage{}}
	delete(options, "gate")
	for name, value := range options {
		step.Settings[name], _ = json.Marshal(value) // a string cannot fail
	}
	if _, err := step.Check(); err != nil {
		return all, err
	}
	raw, err := in.call(http.MethodGet, "/schedule", nil)
	if err == nil {
		err = json.Unmarshal(raw, &all)
	}
	all.Steps = append(all.Steps, step)
	return all, err
}

func (in *invocation) printSchedule(reply schedule) {
	rows := [][]any{{"AT", "DONE", "CHANGES"}}
	for _, step := range reply.Steps {
		var changes []string
		for _, name := range slices.Sorted(maps.Keys(step.Settings)) {
			changes = append(changes, name+"="+string(step.Settings[name]))
		}
		if step.Gate != "" {
			changes = append(changes, "gate="+step.Gate)
		}
		rows = append(rows, []any{step.At, step.Done, strings.Join(changes, " ")})
	}
	in.printTable(rows...)
}
