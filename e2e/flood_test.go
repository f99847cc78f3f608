package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

// flood has many connections each send one request after another, for a time. They take the Cookie
// headers in turn, if there are any. It returns the number of answers by status, and may run in a goroutine.
func (s *server) flood(connections int, length time.Duration, cookies ...string) (answers map[int]int) {
	answers = map[int]int{}
	end := time.Now().Add(length)
	var mu sync.Mutex
	var all sync.WaitGroup
	for i := range connections {
		request := fmt.Sprintf("GET /flood HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nUser-Agent: Go-http-client/1.1\r\n", s.port)
		if len(cookies) > 0 {
			request += "Cookie: " + cookies[i%len(cookies)] + "\r\n"
		}
		all.Go(func() {
			s.repeatUntil(end, []byte(request+"\r\n"), func(status int) {
				mu.Lock()
				defer mu.Unlock()
				answers[status]++
			})
		})
	}
	all.Wait()
	return answers
}

func (s *server) repeatUntil(end time.Time, request []byte, count func(status int)) {
	conn, err := (&net.Dialer{Deadline: end}).Dial("tcp", fmt.Sprint("127.0.0.1:", s.port))
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(end)
	for replies := bufio.NewReaderSize(conn, 1024); ; {
		_, _ = conn.Write(request) // the read then fails too
		response, err := http.ReadResponse(replies, nil)
		if err != nil {
			return
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		count(response.StatusCode)
	}
}

// It takes the whole machine, so it runs beside no other test.
func TestOverloadOpensNothing(t *testing.T) {
	store, s := newStore(t), newNode(t)
	s.env = []string{"GOMAXPROCS=1"} // so that a large machine is overloaded too
	s.start(site(oneSeat + "; " + store.options()))
	s.awaitStore()
	insider, first := s.insider(), s.waiter()
	var cookies []string
	for range 2000 {
		waiter := s.client()
		waiter.get("/")
		cookies = append(cookies, "wr_default="+waiter.ticket())
	}
	for _, cookies := range [][]string{nil, cookies} {
		done := make(chan map[int]int)
		go func() { done <- s.flood(8000, 10*time.Second, cookies...) }()
		var answers map[int]int
		for answers == nil {
			select {
			case answers = <-done:
			case <-time.After(time.Second):
				insider.enters()
			}
		}
		t.Logf("with %d cookies: %v", len(cookies), answers)
		if len(answers) != 1 || answers[http.StatusTooManyRequests] == 0 {
			t.Errorf("answers by status: %v", answers)
		}
	}
	eventually(t, "the first waiter's position", func() bool { return first.get("/").answer().Position == 1 })
	wantEqual(t, "outages logged", s.logged("the store is down"), 0)
	wantEqual(t, "tickets rejected", s.status("default").TicketsRejected, 0)
	wantContains(t, s.client().get(s.adminURL("/metrics")).text, `bypasses_total{reason="store_down",room="default"} 0`)
}
