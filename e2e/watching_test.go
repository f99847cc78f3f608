package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestSearchColumnsAndExports(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.insider()
	for range 12 {
		s.waiter()
	}
	third := s.list("queue").Rows[2].ID
	table := func(query string) reply { return s.admin(http.MethodGet, "/default/queue?"+query) }
	for query, want := range map[string]string{
		"q=" + strings.ToUpper(third[4:20]):               "3 of 1",
		"q=1&column=position&offset=1&limit=2":            "10,11 of 4",
		"regexp=^1[01]$&column=position":                  "10,11 of 2",
		"q=^1[01]$&regexp=true&column=position":           "10,11 of 2",
		"q=present&column=id":                             " of 0",
		"q=present&column=state&limit=1&columns=position": "1 of 12",
	} {
		found := decode[listing](table(query))
		var positions []string
		for _, row := range found.Rows {
			positions = append(positions, fmt.Sprint(row.Position))
		}
		wantEqual(t, query, fmt.Sprint(strings.Join(positions, ","), " of ", found.Total), want)
	}

	csv := table("format=csv&separator=;&columns=id,position&offset=2&limit=1&filename=../line%0D%0A")
	wantEqual(t, "csv", csv.wantHeader("Content-Disposition", "attachment; filename=_line__.csv").text, "id;position\n"+third+";3\n")
	wantEqual(t, "xlsx", table("format=xlsx&sheet=Line").wantHeader("Content-Disposition", "attachment; filename=default-queue.xlsx").text[:2], "PK")
	wantEqual(t, "pdf", table("format=pdf&orientation=portrait&page_size=letter").wantHeader("Content-Type", "application/pdf").text[:5], "%PDF-")
	for query, cause := range map[string]string{
		"regexp=(": "missing closing", "column=ip": `column "ip"`, "columns=id,ip": `columns "ip"`, "format=xml": "want json, csv",
		"format=csv&separator=ab": "separator", "format=xlsx&sheet=a/b": "sheet", "format=pdf&page_size=b1": "page_size", "q=a&regexp=b": "both",
	} {
		wantContains(t, decode[struct{ Error string }](table(query).wantStatus(http.StatusBadRequest).wantHeader("Content-Disposition", "")).Error, cause)
	}

	removed := s.change(http.MethodPost, "/remove", fmt.Sprintf(`{"ids":[%q,%q,"nobody"],"revoke":false}`, s.list("inside").Rows[0].ID, third))
	wantEqual(t, "removed", removed.text, `{"removed":2,"not_found":["nobody"]}`+"\n")
	s.wantCounts(0, 1, 10)
}

func TestMetricsCarryOnAcrossReloads(t *testing.T) {
	const options = oneSeat + "; bypass /free; turn_validity 7s; abandon_after 25s" // a reload can take 10 s on a busy machine
	s := serve(t, site(options, "waiting_room /other other {\nmode monitor\n}"))
	s.insider().get("/free")
	first := s.waiter()
	s.waiter()
	s.client().get("/", "Cookie: wr_default=forged")
	s.reload(site(options))
	metrics := func() string { return s.client().get(s.adminURL("/metrics")).wantStatus(http.StatusOK).text }
	want := func(lines ...string) {
		t.Helper()
		for _, line := range lines {
			wantContains(t, metrics(), "\ncaddy_waiting_room_"+strings.ReplaceAll(line, "ROOM", `room="default"`)+"\n")
		}
	}
	want("inside{ROOM} 1", "waiting{ROOM} 2", "called{ROOM} 0", "capacity{ROOM} 1", `gate{gate="normal",ROOM} 1`)
	// A waiter who has been silent for long gets no turn to miss, and the first check-in after a silence starts a hold.
	eventually(t, "a waiter who can be called", func() bool {
		first.get("/", asPoll)
		return strings.Contains(s.admin(http.MethodGet, "/default").text, `"hold_seconds":0`)
	})
	s.freeSeat()
	eventually(t, "both waiters to be forgotten", func() bool { return strings.Contains(metrics(), `abandonments_total{room="default"} 2`) })

	s.set(`{"mode":"monitor"}`)
	want("admissions_total{ROOM} 1", "abandonments_total{ROOM} 2", "tickets_rejected_total{ROOM} 1", "wait_seconds_count{ROOM} 1",
		`refusals_total{ROOM,status="waiting"} 3`, `bypasses_total{reason="bypassed",ROOM} 1`, "population{ROOM} 0")
	wantEqual(t, "a missed turn", regexp.MustCompile(`missed_turns_total\{room="default"\} [12]`).MatchString(metrics()), true)
	for _, name := range regexp.MustCompile(`caddy_waiting_room_\w+`).FindAllString(string(must(os.ReadFile("../examples/alert-rules.yml"))), -1) {
		if needsStore := regexp.MustCompile(`_(store|busy|shed)`).MatchString(name); s.store != nil || !needsStore {
			wantContains(t, metrics(), "\n"+name+"{")
		}
	}
}

func TestBacklogAlertReachesAHookThatHangs(t *testing.T) {
	s := newServer(t)
	var posts syncBuffer
	s.mux.HandleFunc("POST /hook/hunter2", func(_ http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(&posts, "%s %s\n", r.Header.Get("Content-Type"), must(io.ReadAll(r.Body)))
		<-r.Context().Done()
	})
	s.globals = "debug" // which logs events
	s.env = []string{"HOOK=" + s.backend.URL + "/hook/hunter2"}
	s.start(site(oneSeat + "; backlog_alert 2; alert_webhook {env.HOOK}"))
	in := s.insider()
	s.waiter()
	s.waiter()
	eventually(t, "the alert", func() bool { return posts.String() != "" })
	wantContains(t, posts.String(), `application/json {`, `"event":"waiting_room_backlog"`, `"text":"Waiting room default`, `"waiting":2`)
	wantContains(t, s.admin(http.MethodGet, "/default").text, `"backlog":true`)
	in.enters()

	s.change(http.MethodPost, "/clear", "")
	eventually(t, "the all-clear", func() bool { return strings.Contains(posts.String(), "backlog_cleared") })
	wantEqual(t, "posts", strings.Count(posts.String(), "\n"), 2)
	s.wantLogged("events", `"name":"waiting_room_backlog"`, 1)
	wantEqual(t, "the hook's URL in the log", s.logged("hunter2"), 0)
}

func TestHistoryRecordsTheBackendsHealth(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/failing", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		w.WriteHeader(http.StatusInternalServerError)
	})
	s.start(site("mode monitor"))
	for range 3 {
		s.client().get("/failing")
	}
	type point struct {
		Inside, Responses, Errors int
		LatencyMS                 float64 `json:"latency_ms"`
	}
	eventually(t, "three slow failures and one visitor", func() bool {
		var sum point
		for _, p := range decode[struct{ Points []point }](s.admin(http.MethodGet, "/default/history")).Points {
			sum = point{max(sum.Inside, p.Inside), sum.Responses + p.Responses, sum.Errors + p.Errors, max(sum.LatencyMS, p.LatencyMS)}
		}
		return sum.Inside == 1 && sum.Responses == 3 && sum.Errors == 3 && sum.LatencyMS >= 20
	})
	wantContains(t, s.admin(http.MethodGet, "/default/advice").text, `{"capacity":{"state":"learning","value":null,"reason":"Seen 0 min`)
	s.set(`{"mode":"off"}`)
	wantContains(t, s.admin(http.MethodGet, "/default/advice").text, `"surge":{"state":"off"`)
}
