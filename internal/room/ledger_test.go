package room

import (
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func TestReportCountsEachArrivalOnceAndJudgesADrawsEstimates(t *testing.T) {
	asOperator(t, func(o *operator) {
		o.load("mode active capacity 1 idle_timeout 1m opens_at " + time.Now().Add(time.Minute).Format(time.RFC3339))
		crowd := []*browser{browserOf(""), browserOf(""), browserOf("")}
		for _, b := range crowd {
			<-time.After(time.Second)
			b.asks(o.room, admission.Browse)
			for range 3 { // as a page's assets do, before the first answer is back
				o.room.Visit(&b.Visitor)
			}
		}
		entered := map[*browser]bool{}
		for range 60 {
			<-time.After(6 * time.Second)
			for _, b := range crowd {
				entered[b] = entered[b] || b.asks(o.room, admission.Poll) == admission.Admitted
			}
		}
		browserOf("").asks(o.room, admission.Browse)
		got := o.room.Report(o.Context(), time.Time{}, time.Time{})
		if got.Arrivals != 4 || got.Admitted != 4 || got.EstimateErrorPercent.Count != 2 {
			t.Errorf("got %+v, and the estimates %+v", got.Figures, got.EstimateErrorPercent)
		}
	})
}
