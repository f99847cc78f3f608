package admin

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/certmagic"
	"go.uber.org/zap"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
	"github.com/caddywaitingroom/caddy-waitingroom/internal/settings"
)

// A query gets a table or a 400, and nothing else.
func FuzzTableQuery(f *testing.F) {
	for _, query := range []string{
		"offset=1&limit=all&q=pres&column=state&columns=id,position",
		"regexp=^[0-9]&format=csv&separator=;&filename=a/b",
		"format=xlsx&sheet=a", "format=pdf&orientation=portrait&page_size=a5",
		"offset=9223372036854775807&limit=9223372036854775807",
	} {
		f.Add(query)
	}
	shop := room.New("shop", zap.NewNop())
	shop.Apply(settings.Config{Given: settings.Given{"mode": {"active"}, "capacity": {"1"}}},
		room.Host{Storage: &certmagic.FileStorage{Path: f.TempDir()}, Log: zap.NewNop()})
	f.Cleanup(shop.Close)
	for range 4 {
		shop.Visit(&room.Visitor{Cookies: []string{"wr_shop=" + shop.Visit(&room.Visitor{}).Ticket}})
	}
	f.Fuzz(func(t *testing.T, query string) {
		w := httptest.NewRecorder()
		r := &http.Request{Method: http.MethodGet, URL: &url.URL{RawQuery: query}}
		err := (&call{w: w, r: r, rooms: []*room.Room{shop}}).serve("rooms/shop/queue")
		if refusal, _ := errors.AsType[caddy.APIError](err); err != nil && refusal.HTTPStatus != http.StatusBadRequest {
			t.Errorf("%#v", err)
		}
		badJSON := w.Header().Get("Content-Type") == "application/json" && !json.Valid(w.Body.Bytes())
		if err == nil && (w.Body.Len() == 0 || badJSON) {
			t.Errorf("answered with %q", w.Body)
		}
	})
}
