package serve

import (
	"net/http/httptest"
	"testing"
)

// A flush costs a write, so an answer on a connection that stays open goes without.
func TestOnlyAnswersBeforeACloseAreFlushed(t *testing.T) {
	for _, c := range []struct {
		name, contentType, connection string
		wantFlushed                   bool
	}{
		{"a page", htmlType, "", true},
		{"a check-in past the budget", "application/json", "close", true},
		{"a check-in within it", "application/json", "", false},
	} {
		w := httptest.NewRecorder()
		if c.connection != "" {
			w.Header().Set("Connection", c.connection)
		}
		(&draft{status: 200, contentType: c.contentType, body: []byte("{}")}).send(w)
		if w.Flushed != c.wantFlushed {
			t.Errorf("%s: flushed is %v", c.name, w.Flushed)
		}
	}
}
