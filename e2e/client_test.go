package e2e

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	asPage = "Accept: text/html,application/xhtml+xml,*/*;q=0.8"
	asPoll = "Waiting-Room-Poll: 1"
)

// client is an HTTP client that keeps cookies.
type client struct {
	*server
	http *http.Client
	// headers go with each request, as "Name: value".
	headers []string
}

func (s *server) client(headers ...string) *client {
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableKeepAlives: true}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address) // every name is this machine
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	return &client{s, &http.Client{Jar: must(cookiejar.New(nil)), Transport: transport, Timeout: 3 * patience}, headers}
}

// insider enters, and brings the cookie back.
func (s *server) insider() *client {
	s.Helper()
	c := s.client()
	c.enters()
	c.enters()
	return c
}

// waiter makes first contact with a full room, and checks in.
func (s *server) waiter() *client {
	s.Helper()
	c := s.client()
	c.get("/").wantStatus(http.StatusTooManyRequests)
	wantEqual(s.T, "a new waiter's status", c.get("/", asPoll).answer().Status, "waiting")
	return c
}

type reply struct {
	*http.Response
	s    *server
	text string
}

func (c *client) open(method, target, body string, headers ...string) *http.Response {
	c.Helper()
	if strings.HasPrefix(target, "/") {
		target = c.url + target
	}
	request := must(http.NewRequest(method, target, strings.NewReader(body)))
	for _, line := range append(headers, c.headers...) {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Add(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := c.http.Do(request)
	// Each load replaces Caddy's admin server, and the old one drops what it has just accepted, unserved.
	for tries := 0; tries < 3 && request.URL.Port() == fmt.Sprint(c.adminPort) && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)); tries++ {
		request.Body = must(request.GetBody())
		response, err = c.http.Do(request)
	}
	if err != nil {
		c.Fatal(err)
	}
	return response
}

func (c *client) send(method, target, body string, headers ...string) reply {
	c.Helper()
	response := c.open(method, target, body, headers...)
	defer response.Body.Close()
	return reply{response, c.server, string(must(io.ReadAll(response.Body)))}
}

func (c *client) get(target string, headers ...string) reply {
	c.Helper()
	return c.send(http.MethodGet, target, "", headers...)
}

func (c *client) enters(headers ...string) reply {
	c.Helper()
	r := c.get("/", headers...).wantStatus(http.StatusOK)
	wantContains(c.T, r.text, "Backend here")
	return r
}

func (c *client) waitsAt(position int, headers ...string) {
	c.Helper()
	wantEqual(c.T, "position", c.get("/", headers...).wantStatus(http.StatusTooManyRequests).answer().Position, position)
}

func (c *client) hasTicket() bool { return len(c.http.Jar.Cookies(must(url.Parse(c.url)))) > 0 }

func (c *client) ticket() string { return c.http.Jar.Cookies(must(url.Parse(c.url)))[0].Value }

// id is the identity in the ticket.
func (c *client) id() string {
	return hex.EncodeToString(must(base64.RawURLEncoding.DecodeString(c.ticket()))[3:19])
}

func (r reply) wantStatus(status int) reply {
	r.s.Helper()
	if r.StatusCode != status {
		r.s.Fatalf("%s %s: status %d, want %d: %.300s", r.Request.Method, r.Request.URL, r.StatusCode, status, r.text)
	}
	return r
}

func (r reply) wantHeader(name, value string) reply {
	r.s.Helper()
	wantEqual(r.s.T, name, strings.Join(r.Header.Values(name), " | "), value)
	return r
}

func decode[T any](r reply) (value T) {
	r.s.Helper()
	r.wantHeader("Content-Type", "application/json")
	if err := json.Unmarshal([]byte(r.text), &value); err != nil {
		r.s.Fatalf("%v: %.300s", err, r.text)
	}
	return value
}

type answer struct {
	Status, Room, Pass       string
	Position, Ahead, Waiting int
	ETASeconds               int `json:"eta_seconds"`
	RetryAfter               int `json:"retry_after"`
}

func (r reply) answer() answer {
	r.s.Helper()
	return decode[answer](r)
}

type status struct {
	Name, Mode, Gate                          string
	Capacity, Inside, Called, Active, Waiting int
	AdmittedLastMinute                        int `json:"admitted_last_minute"`
	TicketsOut                                int `json:"tickets_out"`
	TicketsRejected                           int `json:"tickets_rejected"`
}

type listing struct {
	Total int
	Rows  []struct {
		Position          int
		ID, State, Source string
		JoinedAt          time.Time `json:"joined_at"`
		LastSeen          time.Time `json:"last_seen"`
		ExpiresAt         time.Time `json:"expires_at"`
	}
}

func (s *server) adminURL(path string) string {
	return fmt.Sprint("http://127.0.0.1:", s.adminPort, path)
}

func (s *server) admin(method, path string) reply {
	s.Helper()
	return s.client().send(method, s.adminURL("/waiting_room/rooms"+path), "")
}

func (s *server) status(room string) status {
	s.Helper()
	return decode[status](s.admin(http.MethodGet, "/"+room).wantStatus(http.StatusOK))
}

func (s *server) list(table string) listing {
	s.Helper()
	return decode[listing](s.admin(http.MethodGet, "/default/"+table).wantStatus(http.StatusOK))
}

func (s *server) wantCounts(inside, called, waiting int) {
	s.Helper()
	got := s.status("default")
	wantEqual(s.T, "inside, called, waiting", [3]int{got.Inside, got.Called, got.Waiting}, [3]int{inside, called, waiting})
}

// freeSeat spares a test the idle timeout.
func (s *server) freeSeat() {
	s.Helper()
	s.admin(http.MethodDelete, "/default/inside/"+s.list("inside").Rows[0].ID).wantStatus(http.StatusNoContent)
}
