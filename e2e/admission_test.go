package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func race(s *server, racers int) (admitted, refused int) {
	var inside, outside atomic.Int32
	var all sync.WaitGroup
	gun := make(chan struct{})
	for range racers {
		all.Go(func() {
			c := s.client()
			<-gun
			switch c.get("/").StatusCode {
			case http.StatusOK:
				inside.Add(1)
			case http.StatusTooManyRequests:
				outside.Add(1)
			}
		})
	}
	close(gun)
	all.Wait()
	return int(inside.Load()), int(outside.Load())
}

func TestRacingNewcomersFillTheRoomExactly(t *testing.T) {
	s := serve(t, site("mode active; capacity 25"))
	admitted, refused := race(s, 400)
	wantEqual(t, "admitted", admitted, 25)
	wantEqual(t, "refused", refused, 375)
	wantEqual(t, "requests at the backend", strings.Count(s.backendLog.String(), "\n"), 25)
	s.wantCounts(25, 0, 0)
}

func TestSurgeAndRateHoldBackAnEmptyRoom(t *testing.T) {
	s := serve(t, site("mode active; surge 7"))
	admitted, _ := race(s, 30)
	wantEqual(t, "admitted under surge", admitted, 7)
	s.reload(site("mode active; admission_rate 0.001"))
	admitted, _ = race(s, 30)
	wantEqual(t, "admitted under admission_rate", admitted, 1)
}

func TestSeatsGoInOrderOfFirstContact(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.insider()
	line := []*client{s.waiter(), s.waiter(), s.waiter()}
	for len(line) > 0 {
		s.freeSeat()
		s.wantCounts(0, 1, len(line)-1)
		s.client().get("/").wantStatus(http.StatusTooManyRequests)
		for i, behind := range line[1:] {
			behind.waitsAt(i + 1)
		}
		line[0].enters()
		line = line[1:]
	}
}

// This one waits out the shortest idle timeout there is.
func TestSeatsExpireUnlessARequestIsOpen(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/stream", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	s.start(site("mode active; capacity 2; idle_timeout 1m"))
	streamer := s.insider()
	defer streamer.open(http.MethodGet, "/stream", "").Body.Close()
	idler, next := s.insider(), s.waiter()

	eventuallyWithin(t, time.Minute+patience, "the idle seat to pass on", func() bool {
		return next.get("/", asPoll).answer().Status == "admitted"
	})
	idler.waitsAt(1)
	streamer.enters()
	s.wantCounts(2, 0, 1)
}

func TestWaitersWhoLeftHoldNobodyUpAndAreForgotten(t *testing.T) {
	s := serve(t, site(oneSeat+"; turn_validity 7s; abandon_after 15s"))
	s.insider()
	for range 10 {
		s.waiter()
	}
	patient := s.waiter()
	s.freeSeat()
	eventually(t, "the turn to pass those who left", func() bool { return patient.get("/", asPoll).answer().Status == "admitted" })
	eventually(t, "the queue to empty with no traffic", func() bool { return s.status("default").Waiting == 0 })
}

func TestFullAndLimited(t *testing.T) {
	s := serve(t, site(oneSeat+"; joins_per_ip 2"))
	s.insider()
	first := s.waiter()
	s.waiter()
	refused := func(why string) {
		r := s.client().get("/").wantStatus(http.StatusTooManyRequests).wantHeader("Waiting-Room", why).wantHeader("Set-Cookie", "")
		wantEqual(t, "answer", r.answer(), answer{Status: why, Room: "default", Waiting: 2, RetryAfter: r.answer().RetryAfter})
		first.waitsAt(1)
	}
	refused("limited")
	s.reload(site(oneSeat + "; max_queue 2"))
	refused("full")
}

func TestMatcherAndBypass(t *testing.T) {
	s := serve(t, `:$PORT {
		@health header X-Probe 1
		waiting_room /event* {
			mode active
			capacity 1
			status 200
			bypass /event/webhook
			bypass @health
		}
		reverse_proxy $BACKEND
	}`)
	s.client().get("/event").wantStatus(http.StatusOK)
	s.client().get("/about").wantStatus(http.StatusOK).wantHeader("Set-Cookie", "")
	s.client().get("/event/x", "X-Probe: 1").wantStatus(http.StatusOK).wantHeader("Set-Cookie", "")
	s.client().send(http.MethodPost, "/event/webhook", "paid=1").wantStatus(http.StatusOK).wantHeader("Set-Cookie", "")
	wantContains(t, s.backendLog.String(), "POST /event/webhook paid=1\n")
	s.wantCounts(1, 0, 0)

	// A webhook that is not bypassed must never look delivered.
	for _, accept := range []string{asPage, "Accept: */*"} {
		s.client().send(http.MethodPost, "/event/other", "paid=1", accept).wantStatus(http.StatusTooManyRequests)
	}
	s.client().get("/event/other", asPage).wantStatus(http.StatusOK).wantHeader("Waiting-Room", "waiting")
}

func TestSitesShareARoomByName(t *testing.T) {
	s := serve(t, `http://api.example.test:$PORT {
		waiting_room sale {
			cookie_domain example.test
		}
		reverse_proxy $BACKEND
	}
	http://shop.example.test:$PORT, http://other.test:$PORT {
		waiting_room sale {
			mode active
			capacity 1
			cookie_domain example.test
		}
		reverse_proxy $BACKEND
	}`)
	cookie := s.client().enters("Host: shop.example.test").Cookies()[0]
	wantEqual(t, "cookie", cookie.Name+" for "+cookie.Domain, "wr_sale for example.test")
	s.client().enters("Host: api.example.test", "Cookie: wr_sale="+cookie.Value)
	s.client().get("/", "Host: api.example.test").wantStatus(http.StatusTooManyRequests)
	wantEqual(t, "domain on a host outside it", s.client().get("/", "Host: other.test").Cookies()[0].Domain, "")
	wantEqual(t, "inside", s.status("sale").Inside, 1)
}

func TestRoomMetTwiceInOneRequestCountsItOnce(t *testing.T) {
	s := serve(t, site("mode active; capacity 5", `handle {
		waiting_room
		error /broken 500
	}
	handle_errors {
		waiting_room
		respond "sorry" 500
	}`))
	for i, path := range []string{"/", "/broken"} {
		wantEqual(t, "cookies for "+path, len(s.client().get(path).Cookies()), 1)
		s.wantCounts(i+1, 0, 0)
	}
}

func TestModeIsOffUntilSet(t *testing.T) {
	s := serve(t, site("capacity 1"))
	for range 3 {
		s.client().enters().wantHeader("Set-Cookie", "")
	}
	poll := s.client().get("/polled", asPoll).wantStatus(http.StatusOK)
	wantEqual(t, "poll", poll.text, `{"status":"admitted","room":"default"}`+"\n")
	wantEqual(t, "polls at the backend", strings.Count(s.backendLog.String(), "/polled"), 0)
	s.wantLogged("warnings", "the room does nothing", 1)
	wantEqual(t, "status", s.status("default"), status{Name: "default", Mode: "off", Gate: "normal", Capacity: 1})
	wantEqual(t, "rows", fmt.Sprint(s.list("inside"), s.list("queue")), "{0 []} {0 []}")
}
