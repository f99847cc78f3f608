package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestPageOrJSON(t *testing.T) {
	s := serve(t, site(oneSeat, "header X-Frame-Options DENY", "log"))
	s.insider()
	for headers, page := range map[string]bool{
		asPage:                                      true,
		"Accept: TEXT/HTML; q=0.9":                  true,
		"Sec-Fetch-Mode: navigate":                  true,
		"Sec-Fetch-Mode: same-origin\n" + asPage:    true,
		"Sec-Fetch-Mode: cors\n" + asPage:           false,
		"Sec-Fetch-Mode: no-cors\nAccept: image/*":  false,
		"Accept: application/json, text/plain, */*": false,
		"Accept: text/css,*/*;q=0.1":                false,
		"X-No-Accept: 1":                            false,
	} {
		r := s.client().get("/", strings.Split(headers, "\n")...).wantStatus(http.StatusTooManyRequests)
		r.wantHeader("Cache-Control", "private, no-store").wantHeader("Waiting-Room", "waiting").wantHeader("X-Frame-Options", "DENY")
		if page {
			r.wantHeader("Content-Type", "text/html; charset=utf-8")
			wantContains(t, r.text, `content="`+r.Header.Get("Retry-After")+`; url=`)
		} else {
			r.wantHeader("Retry-After", fmt.Sprint(r.answer().RetryAfter))
		}
	}
	wantEqual(t, "errors logged", s.logged(`"level":"error"`), 0)
}

func TestAnswerGivesPositionWaitAndAJitteredRetry(t *testing.T) {
	s := serve(t, site("mode active; capacity 1"))
	s.insider()
	first, second := s.waiter(), s.waiter()
	wantContains(t, first.get("/").text, `{"status":"waiting","room":"default",`, `,"position":1,"ahead":0,"waiting":2,"eta_seconds":`)
	if a, b := first.get("/").answer(), second.get("/").answer(); a.ETASeconds < 240 || a.ETASeconds > 300 || b.ETASeconds <= a.ETASeconds {
		t.Errorf("estimates %d and %d, behind a seat that has five minutes left", a.ETASeconds, b.ETASeconds)
	}
	retries := map[int]bool{}
	for range 150 {
		retries[first.get("/", asPoll).answer().RetryAfter] = true
	}
	wantEqual(t, "retries", fmt.Sprint(retries), "map[4:true 5:true 6:true 7:true 8:true]")
}

func TestPollPreflightAndPrefetch(t *testing.T) {
	s := serve(t, site(oneSeat))
	const prefetch = "Sec-Purpose: prefetch;prerender"
	s.client().get("/guess", prefetch, asPage).wantStatus(http.StatusTooManyRequests).wantHeader("Set-Cookie", "")
	s.wantCounts(0, 0, 0)

	c := s.client()
	wantEqual(t, "poll", c.get("/poll", asPoll).wantStatus(http.StatusOK).answer().Status, "admitted")
	expiry := s.list("inside").Rows[0].ExpiresAt
	c.get("/poll", asPoll).wantHeader("Waiting-Room", "admitted").wantHeader("Cache-Control", "private, no-store")
	wantEqual(t, "expiry after a poll", s.list("inside").Rows[0].ExpiresAt, expiry)
	wantEqual(t, "backend", s.backendLog.String(), "")
	c.enters(prefetch)

	s.client().send(http.MethodOptions, "/api", "", "Origin: https://app.test", "Access-Control-Request-Method: PUT").
		wantStatus(http.StatusOK).wantHeader("Set-Cookie", "")
	s.client().send(http.MethodOptions, "/api", "").wantStatus(http.StatusTooManyRequests)
	s.wantCounts(1, 0, 0)
}

func TestFormPassesWholeIfThereIsRoom(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.client().send(http.MethodPost, "/order", "seat=12A", asPage).wantStatus(http.StatusOK)
	wantEqual(t, "backend", s.backendLog.String(), "POST /order seat=12A\n")
	page := s.client().send(http.MethodPost, "/order", "seat=12B", asPage).wantStatus(http.StatusTooManyRequests).text
	wantContains(t, page, "not sent")
	wantEqual(t, "refresh tags", strings.Count(page, "http-equiv"), 0)
}

func TestPlaceholders(t *testing.T) {
	s := serve(t, `:$PORT {
		log
		log_append seen_as {http.waiting_room.status}
		waiting_room {
			mode active
			capacity 1
			bypass /free
		}
		respond "{http.waiting_room.name} {http.waiting_room.status} {http.waiting_room.id}"
	}`)
	c := s.client()
	text := c.get("/").text
	wantEqual(t, "admitted", text, "default admitted "+s.list("inside").Rows[0].ID)
	wantEqual(t, "bypassed", c.get("/free").text, "default bypassed ")
	s.waiter()
	eventually(t, "the access log", func() bool { return s.logged(`"seen_as":"waiting"`) == 2 })
	wantEqual(t, "tickets in the log", s.logged(c.ticket()), 0)
}
