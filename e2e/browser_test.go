package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

const (
	inLine    = "You are in line"
	onTheSite = "Backend here"
)

// admitWaiter frees the only seat, once the browser has its place.
func (s *server) admitWaiter() {
	s.Helper()
	eventually(s.T, "the browser to check in", func() bool { return s.status("default").Waiting == 1 })
	s.freeSeat()
}

func TestBrowserWaitsAndIsAdmittedToItsURL(t *testing.T) {
	const target = "/a%20b/x:y?q=1&r=%22;'z"
	for name, test := range map[string]struct {
		// policy is added by a proxy in front, where the room cannot widen it.
		policy    string
		noScripts bool
		// Without a script, nothing that knows the fragment can reload the page.
		fragment string
	}{
		"scripts on":       {fragment: "#part"},
		"scripts off":      {noScripts: true},
		"strict CSP":       {policy: "default-src 'none'"},
		"CSP blocks fetch": {policy: "connect-src 'none'", fragment: "#part"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, behindAProxy(site(oneSeat), test.policy))
			s.insider()
			b := s.browser()
			if test.noScripts {
				b.withoutScripts()
			}
			b.open(s.url + target + "#part")
			b.sees(inLine)
			s.admitWaiter()
			b.sees(onTheSite)
			// Browsers escape the apostrophe in a query.
			wantEqual(t, "address", b.read("location"), s.url+strings.ReplaceAll(target, "'", "%27")+test.fragment)
			wantEqual(t, "requests for it at the backend", strings.Count(s.backendLog.String(), "/x:y"), 1)
		})
	}
}

func TestBrowserWithCookiesBlockedIsToldAndDoesNotLoop(t *testing.T) {
	s := serve(t, site(oneSeat, "log"))
	s.insider()
	b := s.browserWith(blockCookies)
	b.open(s.url + "/blocked")
	b.sees("Cookies are needed")
	time.Sleep(6 * time.Second) // longer than a refresh, to see that none follows
	s.wantLogged("requests", `"uri":"/blocked"`, 3)
	s.wantCounts(1, 0, 0)
}

func TestBrowserUpdatesInPlaceAndRidesOutARestart(t *testing.T) {
	s := serve(t, site(oneSeat+"; recovery 0s", "log"))
	in := s.insider()
	s.waiter()
	b := s.browser()
	problems := b.problems("status of 429")
	b.open(s.url + "/page")
	b.sees(inLine)
	wantEqual(t, "title", b.read("document.title"), "No. 2 in line")
	b.read("window.stayed = true")
	s.admin(http.MethodDelete, "/default/queue/"+s.list("queue").Rows[0].ID)
	b.reads("document.title", "No. 1 in line")
	wantEqual(t, "ahead", b.read("document.querySelector('dd').innerText"), "0")
	wantEqual(t, "other requests", s.logged(`"uri":"/page"`)+s.logged(`"uri":"/"`)+s.logged(`"uri":"/waiting_room/`), s.logged(`"uri":`))
	wantEqual(t, "script errors", problems.String(), "")

	s.kill()
	b.sees("connection was lost")
	// Stopped, the page cannot take the seat before the insider is back.
	resume := b.freeze()
	s.restart()
	in.enters()
	resume()
	b.reads("document.getElementById('wr-notice').hidden", "true")
	wantEqual(t, "the same document", b.read("window.stayed"), "true")
	s.admitWaiter()
	b.sees(onTheSite)
}

func TestBrowserChecksInWhenItsTabIsShownAgain(t *testing.T) {
	s := serve(t, site("mode active; capacity 1; refresh 60s"))
	s.insider()
	b := s.browser()
	b.open(s.url)
	s.admitWaiter()
	eventually(t, "a check-in before the refresh is due", func() bool {
		b.read("document.dispatchEvent(new Event('visibilitychange'))")
		return strings.Contains(b.text(), onTheSite)
	})
}

func TestBrowserFollowsTheStatusAndLeavesARoomThatIsGone(t *testing.T) {
	s := serve(t, site(oneSeat+"; max_queue 1"))
	s.insider()
	s.waiter()
	b := s.browser()
	b.open(s.url)
	b.sees("The line is full")
	s.reload(site(oneSeat + "; message `Doors <b>open</b> at 9.`"))
	b.sees(inLine)
	b.sees("Doors <b>open</b> at 9.")
	s.reload(":$PORT {\nreverse_proxy $BACKEND\n}")
	b.sees(onTheSite)
}

func TestBrowserWaitsForTheSecondOfTwoRooms(t *testing.T) {
	s := serve(t, ":$PORT {\nroute {\nwaiting_room outer {\nmode active\n}\nwaiting_room {\nmode active\ncapacity 1\nrefresh 3s\n}\nreverse_proxy $BACKEND\n}\n}")
	s.insider()
	b := s.browser()
	b.open(s.url)
	s.admitWaiter()
	b.sees(onTheSite)
}

func TestBrowserKeepsACustomPagesVariablesCurrent(t *testing.T) {
	s := newServer(t)
	s.writeFile("mine.html", "\ufeff"+strings.ReplaceAll(`<!DOCTYPE html>
		<html><head><title>At %WR_POSITION</title><style>#bar { width: %WR_POSITIONpx }</style></head>
		<body><p id=text>Ahead &amp; so on:</span> %WR_AHEAD of %WR_WAITING</p><div id=bar data-n=%WR_AHEAD></div>
		<svg><text id=drawn textLength=%WR_POSITION>%WR_AHEAD</text></svg><p id=message>%WR_MESSAGE</p>
		<script>addEventListener("waitingroom:update", (e) => window.heard = e.detail.position)</script>`, "\n", "\r\n")+
		strings.Repeat("<p>Enough text for the page to be compressed.</p>", 500))
	s.start(site(oneSeat + "; page mine.html"))
	s.insider()
	s.waiter()
	b := s.browser()
	b.open(s.url)
	const all = "[document.title, text.textContent, bar.dataset.n, bar.offsetWidth, drawn.textContent + drawn.getAttribute('textLength'), message.textContent, window.heard]"
	b.reads(all, "At 2,Ahead & so on: 1 of 2,1,2,12,,2")
	s.reload(site(oneSeat + "; page mine.html; message Soon"))
	s.admin(http.MethodDelete, "/default/queue/"+s.list("queue").Rows[0].ID)
	b.reads(all, "At 1,Ahead & so on: 0 of 1,0,1,01,Soon,1")
	s.freeSeat()
	b.sees(onTheSite)
}

func TestBrowserInAnotherSitesFrameIsOfferedItsOwnTab(t *testing.T) {
	s := serve(t, site(oneSeat)+fmt.Sprintf("http://other.test:$PORT {\nheader Content-Type text/html\nrespond `<iframe src=%q></iframe>`\n}", "http://shop.test:$PORT/framed"))
	s.insider()
	b := s.browser()
	b.open(fmt.Sprint("http://other.test:", s.port))
	b.frame("shop.test").sees("Open in a new tab")
	s.wantCounts(1, 0, 0)
}

func TestBrowserKeepsItsSeatThroughACrossSitePost(t *testing.T) {
	s := newServer(t)
	s.serveHTTPS(site(oneSeat) + `https://bank.test:$PORT {
		header Content-Type text/html
		respond "<form method=post action=https://localhost:$PORT/paid><button name=ok value=1>Pay</button></form>"
	}`)
	s.awaitCertificate("bank.test")
	b := s.browser()
	b.open(s.url)
	b.sees(onTheSite)
	s.waiter()
	b.open(fmt.Sprint("https://bank.test:", s.port))
	b.do(chromedp.Click(chromedp.CSS("button")))
	b.sees(onTheSite)
	wantContains(t, s.backendLog.String(), "POST /paid ok=1\n")
	s.wantCounts(1, 0, 1)
}

func TestWebAppExampleWaitsAndTakesOneSeat(t *testing.T) {
	s := newServer(t)
	s.start(strings.NewReplacer(
		"shop.example.com", "shop.example.test:$PORT", "api.example.com", "api.example.test:$PORT", "example.com", "example.test",
		"capacity 500", "capacity 1\nrefresh 3s", "root app", fmt.Sprintf("root %q", must(filepath.Abs("../examples/web-app/app"))), " shop {", " {",
	).Replace(string(must(os.ReadFile("../examples/web-app/Caddyfile")))))
	s.awaitCertificate("shop.example.test")
	s.awaitCertificate("api.example.test")
	s.client().get(fmt.Sprintf("https://api.example.test:%d/stock", s.port)).wantStatus(http.StatusOK)

	b := s.browser()
	b.open(fmt.Sprint("https://shop.example.test:", s.port))
	b.sees("You are number 1 in line")
	s.set(`{"message":"Doors open at 9."}`)
	s.setGate("closed")
	b.sees("The line is closed. Doors open at 9.")
	s.setGate("normal")
	b.sees("You are number 1 in line")
	// Without its cookie, the app gets its place back with the key.
	id := s.queueIDs()[0][:8]
	command(b, network.ClearBrowserCookies, cdp.Empty{})
	b.open(fmt.Sprint("https://shop.example.test:", s.port))
	b.sees("You are number 1 in line. Doors open at 9. Queue ID: " + id)
	b.read(`fetch(location.origin.replace("shop", "api"), {credentials: "include"}).then((r) => window.refusal = [r.status, r.headers.has("Retry-After")])`)
	b.reads("window.refusal", "429,true")
	s.admitWaiter()
	b.sees("42 tickets")
	b.read(`fetch("/checkout").then((r) => window.waitedAgain = r.headers.has("Waiting-Room"))`)
	b.reads("window.waitedAgain", "false")
	s.wantCounts(1, 0, 0)
}

func TestBrowserJoinsWhileItsCustomPageIsStillLoading(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/stalled.js", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.writeFile("mine.html", `<script src="/stalled.js"></script><p>Number %WR_POSITION`)
	s.start(site(oneSeat + "; page mine.html; bypass /stalled.js"))
	s.insider()
	b := s.browser()
	b.read(fmt.Sprintf("location = %q", s.url))
	s.admitWaiter()
	b.sees(onTheSite)
}

func TestBrowserStopsPollingARoomThatMatchesOnlyNavigations(t *testing.T) {
	s := serve(t, ":$PORT {\n@pages header Sec-Fetch-Mode navigate\nwaiting_room @pages {\nmode active\ncapacity 1\nrefresh 3s\n}\nreverse_proxy $BACKEND\n}")
	s.client().enters("Sec-Fetch-Mode: navigate")
	b := s.browser()
	b.open(s.url + "/page")
	s.admitWaiter()
	b.sees(onTheSite)
	wantEqual(t, "one poll and the page at the backend", strings.Count(s.backendLog.String(), "/page"), 2)
}
