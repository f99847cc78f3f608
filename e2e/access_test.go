package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

// passwordHashes gives both users of the basic_auth example the password "secret".
func (s *server) passwordHashes() []string {
	hash := strings.TrimSpace(string(must(s.command("hash-password", "--plaintext", "secret", "--bcrypt-cost", "4").Output())))
	return []string{"ON_CALL_HASH=" + hash, "PRESS_HASH=" + hash}
}

// startExample serves an example over HTTP, with one seat, on names under .test.
func (s *server) startExample(name string) {
	s.env = append(s.passwordHashes(), "WAITING_ROOM_SECRET="+newSecret)
	s.start(strings.NewReplacer(
		"shop.example.com", "http://shop.test:$PORT", "control.example.com", "http://control.test:$PORT",
		"localhost:9000", "$BACKEND", "localhost:9091", "$BACKEND", "mode active\n\t\tcapacity 2000", "mode active\ncapacity 1", "mode active", "mode active\ncapacity 1",
		"2030-", "2020-",
	).Replace(string(must(os.ReadFile("../examples/" + name)))))
	s.url = fmt.Sprint("http://shop.test:", s.port)
}

func signedInAs(user string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user+":secret"))
}

const pause = `{"gate":"paused"}`

func TestDashboardBehindBasicAuthWhileTheRoomIsFull(t *testing.T) {
	s := newServer(t)
	s.startExample("dashboard-basic-auth.Caddyfile")
	s.insider()
	editor, viewer := s.client(signedInAs("on-call")), s.client(signedInAs("press"))
	s.client().get("/control/").wantStatus(http.StatusUnauthorized)
	home := viewer.get("/control", asPage).wantStatus(http.StatusOK)
	wantEqual(t, "address", home.Request.URL.Path, "/control/")
	wantContains(t, home.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	wantContains(t, viewer.get("/control/rooms/default").text, `"inside":1`)
	s.client().get("/controllers").wantStatus(http.StatusTooManyRequests)
	viewer.get("/control/missing.js").wantStatus(http.StatusNotFound)

	for _, write := range []string{"PUT /gate", "POST /clear", "POST /remove", "PATCH /settings", "DELETE /settings", "DELETE /inside/" + s.list("inside").Rows[0].ID} {
		method, route, _ := strings.Cut(write, " ")
		path := "/control/rooms/default" + route
		wantContains(t, viewer.send(method, path, pause).wantStatus(http.StatusForbidden).text, "not among the editors")
		for _, foreign := range []string{"Sec-Fetch-Site: same-site", "Origin: http://other.test"} {
			wantContains(t, editor.send(method, path, pause, foreign).wantStatus(http.StatusForbidden).text, "own origin")
		}
	}
	s.wantCounts(1, 0, 0)
	editor.send(http.MethodPut, "/control/rooms/default/gate", pause, "Origin: "+s.url).wantStatus(http.StatusOK)
	eventually(t, "the log to name the editor", func() bool { return s.logged(`"by":"on-call, dashboard"`) == 1 })
}

func TestDashboardBehindForwardAuthTakesNoNameFromTheClient(t *testing.T) {
	s := newServer(t)
	// A sign-on service that lets everyone through, and names only those it knows.
	s.mux.HandleFunc("/api/authz/forward-auth", func(w http.ResponseWriter, r *http.Request) {
		if session, err := r.Cookie("session"); err == nil {
			w.Header().Set("Remote-User", session.Value)
		}
	})
	s.startExample("dashboard-forward-auth.Caddyfile")
	s.insider()
	rooms := fmt.Sprintf("http://control.test:%d/rooms", s.port)
	for session, want := range map[string][2]int{"": {403, 403}, "stranger": {403, 403}, "press": {200, 403}, "on-call": {200, 200}} {
		c := s.client("Remote-User: on-call", "Remote_User: on-call")
		if session != "" {
			c.headers = append(c.headers, "Cookie: session="+session)
		}
		wantEqual(t, "look and change as "+session, [2]int{c.get(rooms).StatusCode, c.send(http.MethodPut, rooms+"/default/gate", pause).StatusCode}, want)
	}
}

func TestDashboardRunsAfterAuthenticationInABlock(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/auth", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	s.start(":$PORT {\nrespond unreached\n}")
	for _, block := range []string{"route", "handle"} {
		s.reload(":$PORT {\nwaiting_room_dashboard {\nuser {header.Remote-User}\n}\n" + block + " {\nforward_auth $BACKEND {\nuri /auth\n}\n}\n}")
		s.client().get("/rooms", "Remote-User: on-call").wantStatus(http.StatusUnauthorized)
	}
}

func TestDashboardIsClosedWithoutAUser(t *testing.T) {
	s := serve(t, ":$PORT {\nwaiting_room_dashboard {\neditors local\n}\n}")
	for _, path := range []string{"/", "/main.js", "/session", "/rooms"} {
		wantContains(t, s.client().get(path).wantStatus(http.StatusForbidden).text, "does not know who you are")
	}

	s.reload(":$PORT {\nwaiting_room_dashboard {\ninsecure_no_auth\n}\n}")
	wantEqual(t, "rooms", s.client().get("/rooms", "Host: localhost").text, `{"rooms":[]}`+"\n")
	s.client().get("/rooms", "Host: rebound.test").wantStatus(http.StatusForbidden)
	s.client().get("/rooms", "X-Forwarded-For: 192.0.2.1").wantStatus(http.StatusForbidden)

	for option, cause := range map[string]string{"user admin": "want one placeholder", "user sso-{header.X}": "want one placeholder", "viewers": "want editors", "editor me": "want editors"} {
		output, _ := s.tryReload(":$PORT {\nwaiting_room_dashboard {\n" + option + "\n}\n}")
		wantContains(t, output, cause, "Caddyfile:")
	}
}
