package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func (s *server) change(method, path, body string) reply {
	s.Helper()
	return s.client().send(method, s.adminURL("/waiting_room/rooms/default"+path), body)
}

func (s *server) set(options string) {
	s.Helper()
	s.change(http.MethodPatch, "/settings", options).wantStatus(http.StatusOK)
}

func (s *server) setGate(gate string) {
	s.Helper()
	s.change(http.MethodPut, "/gate", `{"gate":"`+gate+`"}`).wantStatus(http.StatusOK)
}

func (s *server) overridden() string {
	return fmt.Sprint(decode[struct{ Overridden []string }](s.admin(http.MethodGet, "/default/settings")).Overridden)
}

func TestMonitorModeCountsAndDelaysNobody(t *testing.T) {
	s := serve(t, site("mode monitor; capacity 2; monitor_key session-{cookie.session}", "handle {\nwaiting_room\n}"))
	s.setGate("closed")
	for _, who := range []string{"Cookie: session=a", "Cookie: session=b", "User-Agent: one", "User-Agent: two", "User-Agent: three"} {
		for range 2 {
			s.client().enters(who).wantHeader("Set-Cookie", "")
		}
	}
	wantEqual(t, "poll", s.client().get("/", asPoll).answer().Status, "admitted")
	wantContains(t, s.admin(http.MethodGet, "/default").text, `"population":5,"would_admit":2,"would_queue":3`)
	s.set(`{"capacity":4}`)
	wantContains(t, s.admin(http.MethodGet, "/default").text, `"would_admit":4,"would_queue":1`)
	wantEqual(t, "rows and state", fmt.Sprint(s.list("inside").Total, s.list("queue").Total, " ", s.list("inside").Rows[0].State), "5 0 rehearsal")
}

func TestMonitorCountsAVisitorOnceAcrossGettingASession(t *testing.T) {
	s := serve(t, site("mode monitor; monitor_key {cookie.session}"))
	for _, session := range []string{"a", "b", "c"} {
		s.client().enters()
		s.client().enters("Cookie: session=" + session)
	}
	wantContains(t, s.admin(http.MethodGet, "/default").text, `"population":3`, `"admitted_last_minute":3`)
}

func TestLiveSettingsAndTheGateOutlastReloadsAndRestarts(t *testing.T) {
	s := serve(t, site("capacity 1"))
	s.set(`{"mode":"Active","refresh":"20s"}`)
	in, waiter := s.insider(), s.waiter()
	wantEqual(t, "a longer refresh", waiter.get("/").answer().RetryAfter >= 18, true)
	s.set(`{"capacity":2}`)
	waiter.enters()
	s.setGate("paused")

	s.reload(site("capacity 1"))
	if s.store != nil {
		s.stop() // the limits of a killed node can hold for minutes
	}
	s.restart()
	in.enters()
	s.client().get("/").wantHeader("Waiting-Room", "paused")
	wantEqual(t, "overridden", s.overridden(), "[capacity mode refresh]")
	wantContains(t, s.log.String(), `"changes":{"capacity":{"from":"1","to":"2"}},"by":"admin API, from 127.0.0.1:`)
	s.wantLogged("loads that logged the gate", "the gate is not normal", 2)

	s.reload(site("capacity 7"))
	eventually(t, "the new capacity", func() bool { return s.status("default").Capacity == 7 })
	s.change(http.MethodDelete, "/settings", "").wantStatus(http.StatusOK)
	wantEqual(t, "status", s.status("default"), status{Name: "default", Mode: "off", Gate: "paused", Capacity: 7})
}

func TestSettingsMoveFromOneRoomToAnother(t *testing.T) {
	s := serve(t, site("surge 9", "waiting_room /other other {\nmode monitor\nmessage Hello\nsecret `"+newSecret+"`\n}"))
	exported := s.admin(http.MethodGet, "/other/settings")
	wantEqual(t, "secrets exported", strings.Contains(exported.text, "secret"), false)
	s.set(exported.text)
	type settings struct{ Settings json.RawMessage }
	wantEqual(t, "settings", string(decode[settings](s.admin(http.MethodGet, "/default/settings")).Settings), string(decode[settings](exported).Settings))
	wantEqual(t, "overridden", s.overridden(), "[message mode surge]")
}

func TestBadChangesNameTheirCauseAndChangeNothing(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.insider()
	id := s.list("inside").Rows[0].ID
	for request, cause := range map[string]string{
		`PATCH /settings {"capacity":5,"refresh":"1s"}`:                    `refresh "1s"`,
		`PATCH /settings {"capacity":"many"}`:                              `capacity "many"`,
		`PATCH /settings {"capacity":1.5}`:                                 `capacity "1.5"`,
		`PATCH /settings {"capcity":5}`:                                    `unknown option "capcity"`,
		`PATCH /settings {"cookie_name":"a"}`:                              "not a live option",
		`PATCH /settings {"settings":{"surge":1},"capacity":5}`:            "either all at the top",
		`PATCH /settings {"capacity":5}{}`:                                 "more after",
		`PATCH /settings capacity=5`:                                       "no JSON object",
		`PATCH /settings {"message":"` + strings.Repeat("x", 1<<20) + `"}`: "over 1 MB",
		`PUT /gate {"gate":"open"}`:                                        "want normal, released, paused or closed",
		`PUT /gate {"gate":1}`:                                             "gate has a number",
		`PUT /gate {"gate":"closed","mesage":"x"}`:                         `unknown field "mesage"`,
		`POST /remove {}`:                                                  "no ids",
		`POST /remove {"ids":["` + id + `",7]}`:                            "has a number",
		`POST /remove {"ids":["` + id + `"],"revoke":"yes"}`:               "revoke",
		"DELETE /inside/" + id + "?revoke=yes ":                            "revoke",
		`PATCH /settings {"opens_at":"2030-05-17T10:00:00"}`:               "it has no zone",
		`POST /passes {"count":0}`:                                         "want 1 to 100000",
		`POST /passes {"ttl":"24"}`:                                        "with its unit",
		`POST /passes {"ttl":"-1h"}`:                                       "want 1s to 366d",
		`POST /passes {"url":"shop.example.com"}`:                          "want a page in the room",
		"GET /history?since=yesterday ":                                    `since "yesterday"`,
	} {
		parts := strings.SplitN(request, " ", 3)
		wantContains(t, decode[struct{ Error string }](s.change(parts[0], parts[1], parts[2]).wantStatus(http.StatusBadRequest)).Error, cause)
	}
	wantEqual(t, "overridden and gate", s.overridden()+s.status("default").Gate, "[]normal")
	s.wantCounts(1, 0, 0)
}

func TestBrowserFollowsTheGate(t *testing.T) {
	s := serve(t, site(oneSeat))
	in := s.insider()
	b := s.browser()
	b.open(s.url)
	s.setGate("paused")
	b.sees("The line is paused")
	wantEqual(t, "an estimate on show", strings.Contains(strings.Split(b.text(), "Next check")[0], "Estimated"), false)

	s.set(`{"message":"Sold out."}`)
	s.setGate("closed")
	b.sees("The line is closed")
	b.sees("Sold out.")
	in.enters()

	s.setGate("normal")
	b.sees(inLine)
	s.setGate("released")
	b.sees(onTheSite)
	newcomer := s.client()
	newcomer.enters()
	s.setGate("normal")
	newcomer.enters()
	s.client().waitsAt(1)
	s.wantCounts(3, 0, 0)
}

func TestClearVoidsTicketsForGood(t *testing.T) {
	s := serve(t, site(oneSeat))
	old := "Cookie: wr_default=" + s.insider().ticket()
	s.waiter()
	s.change(http.MethodPost, "/clear", "").wantStatus(http.StatusOK)
	s.wantCounts(0, 0, 0)
	s.restart()
	s.insider()
	s.client().waitsAt(1, old)
}

func TestDamagedRecordIsSetAside(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.set(`{"capacity":9}`)
	s.writeFile("caddy/waiting_room/default/live.json", `{"version":1,"overr`)
	s.restart()
	wantEqual(t, "capacity", s.status("default").Capacity, 1)
	wantEqual(t, "reports and copies", fmt.Sprint(s.logged("is damaged"), len(s.stored("waiting_room/default/live.json.damaged-*"))), "1 1")
}
