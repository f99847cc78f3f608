package live

import (
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/records/recordstest"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
)

// soleWriter is a store that takes whatever it is offered.
type soleWriter struct{ record store.Record }

func (s *soleWriter) Publish(record store.Record, _ admission.Time) (store.Record, error) {
	s.record = record
	return record, nil
}

func (*soleWriter) Now() admission.Time { return 0 }
func (*soleWriter) SyncSoon()           {}

func TestLaterOptionsOutlastAChangeByANodeOfTheFirstRelease(t *testing.T) {
	peers, control := new(soleWriter), NewControl("shop")
	var inForce Record
	control.Load(t.Context(), Setup{
		Storage: new(recordstest.Storage), Log: zap.NewNop(), Peers: peers, Enforce: func(r Record) { inForce = r },
		Changed: func(string, string) {}, Waiting: func() int { return 0 },
	})

	control.Reconcile(peers, store.Record{Revision: 1000, JSON: `{"version":1,"gate":"closed","overrides":{"future":{"value":"1"}}}`})
	closed := inForce.Gate
	control.Reconcile(peers, store.Record{Revision: 2000, JSON: `{"version":1,"gate":"paused"}`})
	if _, err := control.Set("a test", map[string]json.RawMessage{"capacity": []byte("5")}); err != nil {
		t.Fatal(err)
	}
	if closed != Closed || inForce.Gate != Paused || !strings.Contains(peers.record.JSON, `"later_overrides":{"future"`) {
		t.Errorf("the gate was %s, then %s, and the store has %s", closed, inForce.Gate, peers.record.JSON)
	}

	var asFirstReleaseReads struct{ Overrides map[string]any }
	err := json.Unmarshal([]byte(peers.record.JSON), &asFirstReleaseReads)
	if got := asFirstReleaseReads.Overrides; err != nil || len(got) != 1 || got["capacity"] == nil {
		t.Errorf("the first release reads %v, %v", got, err)
	}
}
