package waitingroom

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

func TestOrders(t *testing.T) {
	for text, want := range map[string]struct {
		orders
		wrong bool
	}{
		"leave":               {orders{leave: true}, false},
		`Extend = "90s"`:      {orders{keep: 90 * time.Second}, false},
		"extend=5m,extend=1m": {orders{keep: 5 * time.Minute}, false},
		"extend=1d":           {orders{keep: time.Hour}, true},
		"leave,now":           {orders{leave: true}, true},
		"extend":              {wrong: true},
		"extend=900":          {wrong: true},
		"leave=false":         {wrong: true},
		"":                    {wrong: true},
	} {
		if got, wrong := parseOrders([]string{text}); got != want.orders || (wrong != nil) != want.wrong {
			t.Errorf("%q: %+v, %v", text, got, wrong)
		}
	}
}

func FuzzOrders(f *testing.F) {
	f.Add("extend=15m, leave")
	f.Fuzz(func(t *testing.T, text string) {
		got, wrong := parseOrders([]string{text})
		if got.keep != 0 && checkKeep(text, got.keep) != nil || got.keep > admission.MaxKeep || got == (orders{}) && wrong == nil {
			t.Errorf("%+v, %v", got, wrong)
		}
	})
}

func FuzzCutPassLeavesTheRestOfTheQuery(f *testing.F) {
	for _, query := range []string{"wr_pass=a", "a=%2f&wr_pass=b&&c&wr_pass", "xwr_pass=1&a=wr_pass", "wr%5Fpass=a"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		rest, pass := cutPass(query)
		before, _ := url.ParseQuery(query)
		after, _ := url.ParseQuery(rest)
		if before.Del("wr_pass"); before.Encode() != after.Encode() || !strings.Contains(query, pass) {
			t.Errorf("%q became %q and %q", query, rest, pass)
		}
	})
}
