package live

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// OwnSchedule is one that an operator has set. Like any override, it ends if the config's own changes.
type OwnSchedule struct {
	Steps []settings.Step `json:"steps"`
	// Config is a hash of the config's, as that was.
	Config string `json:"config"`
}

func hashOfSchedule(config settings.Given) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(config["schedule"], ""))))
}

// Steps returns the schedule in force, and whether it stands in for the config's.
func (r *Record) Steps(config settings.Given, configured []settings.Step) (steps []settings.Step, overridden bool) {
	own := r.Sale.Schedule
	if own == nil || own.Config != hashOfSchedule(config) {
		return configured, false
	}
	return own.Steps, true
}

// IsDone reports whether a step has acted, or is too late ever to.
func (r *Record) IsDone(step *settings.Step) bool { return timeOf(step) <= r.Sale.StepsDone }

func timeOf(step *settings.Step) admission.Time { return admission.Time(step.At.UnixNano()) }

func (r *Record) pendingSteps(setup *Setup) []settings.Step {
	steps, _ := r.Steps(setup.Config, setup.Schedule)
	for len(steps) > 0 && r.IsDone(&steps[0]) {
		steps = steps[1:]
	}
	return steps
}

// take makes a step's changes. The gate moves even if its settings are refused, since a close must not fail.
func (r *Record) take(config settings.Given, step *settings.Step) (err error) {
	options := maps.Clone(step.Settings)
	if step.Gate != "" {
		var message *string // which then ends with the gate, as an operator's does
		if json.Unmarshal(options[messageOption], &message) == nil && message != nil {
			delete(options, messageOption)
		}
		err = r.moveGate(config, step.Gate, message)
	}
	r.Sale.StepsDone = timeOf(step)
	if err = errors.Join(err, r.set(config, options)); err != nil {
		return RefusedError{step.Blame(err)}
	}
	return nil
}

// SetSchedule checks the steps as a whole, and puts them in place of the schedule. Nil returns to the config's.
func (c *Control) SetSchedule(by string, steps []settings.Step) (warning string, err error) {
	var warnings []string
	waiting := c.waiting()
	warning, err = c.make(describeSchedule(steps), by, func(config settings.Given, record *Record) (err error) {
		next := *record
		next.Sale.Schedule = nil
		if steps != nil {
			next.Sale.Schedule = &OwnSchedule{steps, hashOfSchedule(config)}
		}
		if warnings, err = next.rehearse(c.setup, record, c.nowLocked(), waiting); err == nil {
			*record = next
		}
		return err
	})
	if err == nil && !c.isDry {
		c.RunSchedule()
	}
	return Sentences(append(warnings, warning)...), err
}

func describeSchedule(steps []settings.Step) string {
	switch {
	case steps == nil:
		return "schedule changed to the config's"
	case len(steps) == 0:
		return "schedule emptied"
	}
	last := steps[len(steps)-1].At.Format(time.RFC3339)
	return fmt.Sprintf("schedule changed, to end with step %d at %s", len(steps), last)
}

// NextEntry returns when, by the schedule, the room is next active and open. It is zero if that is not planned.
func (r Record) NextEntry(config settings.Given, configured []settings.Step, from admission.Time) admission.Time {
	for steps := r.pendingSteps(&Setup{Config: config, Schedule: configured}); ; steps = steps[1:] {
		rules := InForce(config, r, nil, from)
		if rules.IsEarly(from) {
			from = rules.OpensAt
		}
		isOpen := rules.Mode == settings.Active && rules.Gate != admission.GateClosed
		switch {
		case isOpen && (len(steps) == 0 || from < timeOf(&steps[0])):
			return from
		case len(steps) == 0:
			return 0
		}
		_ = r.take(config, &steps[0]) // it will fail in the same way then
		from = timeOf(&steps[0])
	}
}

// PublicStart returns when the schedule ends a presale and when the public can then enter, or else zeros.
func (r Record) PublicStart(config settings.Given, configured []settings.Step) (queues, enters admission.Time) {
	for _, step := range r.pendingSteps(&Setup{Config: config, Schedule: configured}) {
		_ = r.take(config, &step) // it will fail in the same way then
		rules := InForce(config, r, nil, timeOf(&step))
		if rules.IsEarly(timeOf(&step)) && !rules.PassesOnly {
			return timeOf(&step), rules.OpensAt
		}
		if !rules.PassesOnly && rules.Gate != admission.GateClosed {
			return timeOf(&step), timeOf(&step)
		}
	}
	return 0, 0
}

var errNoStepIsDue = errors.New("no step is due")

const stepsTaken, bySchedule = "the schedule has acted", "the schedule"

// takeDueStepsLocked is a change. It takes all that are due at once, so that none is in force just in passing.
func (c *Control) takeDueStepsLocked(config settings.Given, record *Record) error {
	now, result := c.nowLocked(), errNoStepIsDue
	for _, step := range record.pendingSteps(c.setup) {
		if timeOf(&step) > now {
			break
		}
		result = nil
		if err := record.take(config, &step); err != nil {
			c.setup.Log.Error("skipping a step's settings, since they do not go with those in force", zap.Error(err))
		}
	}
	return result
}

// RunSchedule takes the steps that are due. In a cluster, the first node to do so does it for all.
func (c *Control) RunSchedule() {
	if c.needsChangeForStep() {
		_, _ = c.make(stepsTaken, bySchedule, c.takeDueStepsLocked) // whatever fails is logged, and tried again
	}
}

func (c *Control) needsChangeForStep() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	wait, isPending := c.untilNextStepLocked()
	c.awaitNextStepLocked()
	if !isPending || wait > 0 {
		return false
	}
	if c.known || c.setup.Peers != nil {
		return true
	}
	record := c.record // a change would overwrite the one that storage has yet to give
	c.catchUpLocked(&record)
	c.enforceLocked(record)
	return false
}

// catchUpLocked takes the steps that are due, on a record that may not be the latest. They may have
// acted long ago, with other changes since. So it reports whether the result can be stored.
func (c *Control) catchUpLocked(record *Record) (mustStore bool) {
	before := *record
	switch {
	case c.takeDueStepsLocked(c.setup.Config, record) != nil:
		return false
	case c.setup.Peers != nil: // without a new revision, the tables go by the other nodes' rules meanwhile
		c.sharing.sharedUpTo, c.sharing.unshared = record.Revision, []change{c.takeDueStepsLocked}
		c.sharing.caughtUp = true
		return false
	case c.known:
		record.revise(c.nowLocked())
		c.noteChangeLocked(stepsTaken, bySchedule, &before, record)
	}
	return c.known
}

func (c *Control) untilNextStepLocked() (wait time.Duration, isPending bool) {
	if c.setup == nil {
		return 0, false
	}
	pending := c.record.pendingSteps(c.setup)
	if len(pending) == 0 {
		return 0, false
	}
	return timeOf(&pending[0]).Sub(c.nowLocked()), true
}

func (c *Control) awaitNextStepLocked() {
	if c.nextStep != nil {
		c.nextStep.Stop()
	}
	if wait, isPending := c.untilNextStepLocked(); isPending {
		c.nextStep = time.AfterFunc(max(wait, 10*time.Millisecond), c.RunSchedule)
	}
}
