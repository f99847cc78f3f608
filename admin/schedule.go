package admin

import (
	"net/http"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

type shownStep struct {
	settings.Step
	Done bool `json:"done"`
}

type scheduleReply struct {
	Steps []shownStep `json:"steps"`
	// Overridden says that these stand in for the config's.
	Overridden bool   `json:"overridden"`
	Warning    string `json:"warning,omitempty"`
}

func showSchedule(c *call) error { return c.replySchedule("", nil) }

func resetSchedule(c *call) error { return c.replySchedule(c.live.SetSchedule(c.by, nil)) }

func setSchedule(c *call) error {
	const example = `{"steps":[{"at":"2030-05-17T10:00+02:00","settings":{"capacity":500},"gate":"normal"}]}`
	// The body may be an earlier reply of this route. Only its steps count.
	var body struct {
		Steps      []settings.WrittenStep `json:"steps"`
		Overridden bool                   `json:"overridden"`
		Warning    string                 `json:"warning"`
	}
	if err := c.readBody(&body, example); err != nil {
		return err
	}
	if body.Steps == nil {
		return fail(http.StatusBadRequest, "bad body: it has no steps; want one such as %s", example)
	}
	steps, err := settings.CheckSchedule(body.Steps)
	if err != nil {
		return fail(http.StatusBadRequest, "%w", err)
	}
	return c.replySchedule(c.live.SetSchedule(c.by, steps))
}

func (c *call) replySchedule(warning string, err error) error {
	if err != nil {
		return err
	}
	record, config := c.live.Current()
	steps, overridden := record.Steps(config, c.room.Schedule())
	reply := scheduleReply{[]shownStep{}, overridden, warning}
	for _, step := range steps {
		reply.Steps = append(reply.Steps, shownStep{step, record.IsDone(&step)})
	}
	return c.reply(reply)
}
