package observe

import (
	"fmt"
	"strings"
	"testing"
)

func TestAScannerHidesNoFrequentCaller(t *testing.T) {
	var callers Callers
	for i := range 10_000 {
		callers.Note("GET", fmt.Sprint("/", i, strings.Repeat("x", 1000)))
		if i >= 5000 && i%50 == 0 {
			callers.Note("POST", "/webhook")
		}
	}
	top := callers.Top()
	if top[0] != (BypassCandidate{"POST /webhook", 100}) || len(top[1].Request) != maxCallLength {
		t.Errorf("the first two are %v", top[:2])
	}
	if len(top) != maxCallsShown || len(callers.calls) != maxCallsKept {
		t.Errorf("%d shown of %d", len(top), len(callers.calls))
	}
}
