// Package live holds what operators change while a room runs: the overrides of its
// options, and its gate. A [Control] makes each change, keeps the [Record] of them in Caddy's
// storage, and merges it with other nodes'. [InForce] works out the rules that result.
package live

import (
	"cmp"
	"encoding/json"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// Gate is an admission.Gate by its name in the API.
type Gate string

// The gates.
const (
	Normal   Gate = "normal"
	Released Gate = "released"
	Paused   Gate = "paused"
	Closed   Gate = "closed"
)

var gates = map[Gate]admission.Gate{
	Normal:   admission.GateNormal,
	Released: admission.GateReleased,
	Paused:   admission.GatePaused,
	Closed:   admission.GateClosed,
}

// Record is everything that operators have changed.
type Record struct {
	// Gate is empty until it is first moved. See CurrentGate.
	Gate Gate
	// ClearedAt is when the room was last cleared, which voids the tickets from before.
	ClearedAt admission.Time
	Overrides settings.Overrides
	// Revision is when the record was last changed. Nodes that share a store take the latest.
	Revision admission.Time

	// gateMessage is set while the message is one that came with the gate.
	gateMessage *gateMessage

	// These come from a later version. They have no effect here, and are written back as they are.
	skipped       settings.Overrides
	unknownFields map[string]json.RawMessage
	// byFirstRelease says that the record's writer has dropped whatever it did not know.
	byFirstRelease bool
}

// gateMessage is what it takes to end a message together with its gate.
type gateMessage struct {
	// Replaced is the override from before, if there was one.
	Replaced *settings.Override `json:"replaced,omitempty"`
}

// CurrentGate is Normal unless an operator has moved the gate.
func (r *Record) CurrentGate() Gate { return cmp.Or(r.Gate, Normal) }

func (r *Record) isEmpty() bool {
	return r.CurrentGate() == Normal && r.ClearedAt == 0 && len(r.Overrides)+len(r.skipped) == 0
}

// revise gives the record a later revision than it had, whatever the clock says.
func (r *Record) revise(now admission.Time) {
	now -= now % admission.Time(admission.Resolution)
	r.Revision = max(now, r.Revision.Add(admission.Resolution))
}
