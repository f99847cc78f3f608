package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const trustLoopback = "servers {\ntrusted_proxies static 127.0.0.1/32\n}"

func cookieAttributes(r reply) string {
	_, attributes, _ := strings.Cut(r.Header.Get("Set-Cookie"), "; ")
	return attributes
}

const (
	overHTTP  = "Path=/; Max-Age=86400; HttpOnly; SameSite=Lax"
	overHTTPS = "Path=/; Max-Age=86400; HttpOnly; Secure; SameSite=None"
)

// serveHTTPS serves the site under a certificate of Caddy's own authority.
func (s *server) serveHTTPS(sites string) {
	s.url = fmt.Sprint("https://localhost:", s.port)
	s.start("https://localhost" + sites)
	s.awaitCertificate("localhost")
}

func (s *server) awaitCertificate(host string) {
	eventually(s.T, "a certificate for "+host, func() bool {
		conn, err := tls.Dial("tcp", fmt.Sprint("127.0.0.1:", s.port), &tls.Config{ServerName: host, InsecureSkipVerify: true})
		return err == nil && conn.Close() == nil
	})
}

func TestHTTPSWithHTTP2(t *testing.T) {
	s := newServer(t)
	s.serveHTTPS(site(oneSeat))
	c := s.client()
	first := c.enters()
	wantEqual(t, "protocol", first.Proto, "HTTP/2.0")
	wantEqual(t, "attributes", cookieAttributes(first), overHTTPS)
	c.enters().wantHeader("Set-Cookie", "")
	waiter := s.waiter()
	s.freeSeat()
	waiter.enters()
}

func TestBadCookiesAreNoCookie(t *testing.T) {
	s := serve(t, site(oneSeat, "waiting_room /elsewhere other {\nmode active\n}"))
	good := s.insider().ticket()
	foreign := s.client().get("/elsewhere").Cookies()[1]
	wantEqual(t, "the other room's cookie", foreign.Name, "wr_other")

	bad := []string{"", "x", good[:60], good + "AAAA", strings.ToLower(good), foreign.Value, strings.Repeat("A", 12000), `"`, "é%00"}
	for _, value := range bad {
		s.client().waitsAt(1, "Cookie: wr_default="+value)
	}
	wantEqual(t, "tickets_rejected", s.status("default").TicketsRejected, len(bad))

	for _, header := range []string{
		`a="unclosed; =; ;; json={"a": [1, 2]}; é=é; wr_default=` + good + "; flag",
		"xwr_default=1;wr_default_2=2;wr_default=" + good,
		"wr_default=stale; wr_default=" + good,
		strings.Repeat("a=1;", 3100) + "wr_default=" + good,
	} {
		s.client().enters("Cookie: " + header)
	}
	s.wantCounts(1, 0, 0)
}

func TestBindBehindAProxy(t *testing.T) {
	s := newServer(t)
	s.globals = trustLoopback
	s.start(site(oneSeat))
	from := func(address string) string { return "X-Forwarded-For: " + address }
	phone := s.client()
	wantEqual(t, "attributes", cookieAttributes(phone.enters(from("2001:db8:0:1::a"))), overHTTP)
	phone.enters(from("2001:db8:0:1::b"))

	shared := "Cookie: wr_default=" + phone.ticket()
	s.client().waitsAt(1, shared, from("2001:db8:0:2::a"))
	s.client().waitsAt(1, shared, from("2001:db8:0:1::a"), "User-Agent: another")
	wantEqual(t, "attributes", cookieAttributes(s.client().get("/", "X-Forwarded-Proto: https")), overHTTPS)

	s.reload(site(oneSeat + "; bind browser"))
	phone.enters(from("2001:db8:0:1::b"))
	phone.enters(from("192.0.2.1"))
	wantEqual(t, "warnings", s.logged("trusted_proxies"), 0)
}

func TestForwardingHeadersOfAnUntrustedClientAreIgnored(t *testing.T) {
	s := serve(t, site(oneSeat))
	c := s.client("X-Forwarded-Proto: https")
	wantEqual(t, "attributes", cookieAttributes(c.enters("X-Forwarded-For: 192.0.2.1")), overHTTP)
	c.enters("X-Forwarded-For: 192.0.2.2")
	s.client().waitsAt(1, "X-Forwarded-For: 192.0.2.3")
	eventually(t, "one warning", func() bool { return s.logged("trusted_proxies") == 1 })
}

func TestResponseWithATicketIsNotForSharedCaches(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/cached", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "</app.css>; rel=preload")
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Cache-Control", "public, max-age=60, s-maxage=600")
		w.Header().Set("Cloudflare-CDN-Cache-Control", "max-age=600")
		w.Header().Set("Surrogate-Control", "max-age=600")
		w.Header().Set("Set-Cookie", "session=1")
	})
	s.start(site("mode active"))
	c := s.client()
	first := c.get("/cached").wantHeader("Cache-Control", "private, max-age=60 | private").
		wantHeader("Cloudflare-CDN-Cache-Control", "").wantHeader("Surrogate-Control", "no-store")
	wantEqual(t, "cookies", first.Cookies()[0].Name+" "+first.Cookies()[1].Name, "session wr_default")
	c.get("/cached").wantHeader("Cache-Control", "public, max-age=60, s-maxage=600").wantHeader("Set-Cookie", "session=1")

	s.backend.Close()
	wantEqual(t, "cookies on an error", len(s.client().get("/").wantStatus(http.StatusBadGateway).Cookies()), 1)
}

func TestRulesThatRunAfterTheRoomCannotMakeATicketPublic(t *testing.T) {
	s := serve(t, site("mode active", `header /deferred >Cache-Control public
		header /default ?Cache-Control no-store
		respond /default ok
		error /error 404
		handle_errors {
			header Cache-Control public
			respond sorry
		}`))
	for path, want := range map[string]string{"/deferred": "public | private", "/error": "public | private", "/default": "no-store | private"} {
		wantEqual(t, "cookies for "+path, len(s.client().get(path).wantHeader("Cache-Control", want).Cookies()), 1)
	}
}

func TestRenamedCookieKeepsSeatsAndPlaces(t *testing.T) {
	s := serve(t, site(oneSeat))
	in, waiter := s.insider(), s.waiter()
	s.reload(site(oneSeat + "; cookie_name line"))
	wantEqual(t, "new cookie", in.enters().Cookies()[0].Name, "line")
	in.enters().wantHeader("Set-Cookie", "")
	waiter.waitsAt(1)
	s.wantCounts(1, 0, 1)
}
