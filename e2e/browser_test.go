package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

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
		directive string
		noScripts bool
		// Without a script, nothing that knows the fragment can reload the page.
		fragment string
	}{
		"scripts on":       {fragment: "#part"},
		"scripts off":      {noScripts: true},
		"strict CSP":       {directive: `header Content-Security-Policy "default-src 'none'"`},
		"CSP blocks fetch": {directive: `header Content-Security-Policy "connect-src 'none'"`, fragment: "#part"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, site(oneSeat, test.directive))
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
	b.sees("Allow cookies")
	time.Sleep(6 * time.Second) // longer than a refresh, to see that none follows
	wantEqual(t, "requests", s.logged(`"uri":"/blocked"`), 3)
	s.wantCounts(1, 0, 0)
}

func TestBrowsersFormIsNeitherSentNorTurnedIntoAGet(t *testing.T) {
	s := serve(t, site(oneSeat+"; bypass /form", fmt.Sprintf(`header /form Content-Type text/html
		respond /form %q`, `<form method=post action=/order><button name=seat value=12A>Buy</button></form>`)))
	s.insider()
	b := s.browser()
	b.open(s.url + "/form")
	b.do(chromedp.Click(chromedp.CSS("button")))
	b.sees("not sent")
	s.admitWaiter()
	b.sees("It is your turn")
	wantEqual(t, "orders at the backend", strings.Count(s.backendLog.String(), "/order"), 0)

	b.read("history.back()")
	b.sees("Buy")
	b.read("document.querySelector('button').click()")
	b.sees(onTheSite)
	wantContains(t, s.backendLog.String(), "POST /order seat=12A\n")
}
