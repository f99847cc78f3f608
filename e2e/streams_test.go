package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// Each request is a newcomer's, so that the room has a ticket to add, and an order to strip.
func TestStreamsWorkAsWithoutTheRoom(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Waiting-Room", "extend=15m")
		conn := must(websocket.Accept(w, r, nil))
		defer conn.Close(websocket.StatusNormalClosure, "")
		if kind, message, err := conn.Read(t.Context()); err == nil {
			_ = conn.Write(t.Context(), kind, message)
		}
	})
	s.mux.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Waiting-Room", "extend=20m")
		fmt.Fprint(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	large := strings.Repeat("0123456789abcdef", 1<<19)
	s.writeFile("large.bin", large)
	s.start(site("mode active", "log", "encode", "handle /large.bin {\nfile_server\n}"))

	conn, upgrade, err := websocket.Dial(t.Context(), s.url+"/socket", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(websocket.StatusNormalClosure, "")
	wantEqual(t, "cookies on the upgrade", len(upgrade.Cookies()), 1)
	wantEqual(t, "write", conn.Write(t.Context(), websocket.MessageText, []byte("hello")), nil)
	_, echo, _ := conn.Read(t.Context())
	wantEqual(t, "echo", string(echo), "hello")

	events := s.client().open(http.MethodGet, "/events", "")
	defer events.Body.Close()
	wantEqual(t, "cookies on the stream", len(events.Cookies()), 1)
	wantEqual(t, "first event", must(bufio.NewReader(events.Body).ReadString('\n')), "data: first\n")
	wantEqual(t, "orders passed on", upgrade.Header.Get("Waiting-Room")+events.Header.Get("Waiting-Room"), "")
	wantEqual(t, "seats", s.seatsLeft(), "[15 20]")

	for _, encoding := range [][]string{nil, {"Accept-Encoding: identity"}} {
		file := s.client().get("/large.bin", encoding...)
		wantEqual(t, "cookies on the file", len(file.Cookies()), 1)
		wantEqual(t, "the file is whole", file.text == large, true)
	}
}
