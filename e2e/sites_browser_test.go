package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
)

// has gives the backend a page, which is logged with its Sec-Purpose.
func (s *server) has(path, body string) {
	s.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(&s.backendLog, "%s %s %s\n", r.Method, path, r.Header.Get("Sec-Purpose")+r.Header.Get("X-Sec-Purpose"))
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,">`, body)
	})
}

func (s *server) hasScript(path, code string) {
	s.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, code)
	})
}

func (s *server) hasLibrary(file string) {
	code, err := os.ReadFile("libraries/node_modules/" + file)
	if err != nil {
		s.Fatal("run `make test`, which installs the libraries: ", err)
	}
	s.hasScript("/library.js", string(code))
}

const (
	htmx  = "htmx.org/dist/htmx.min.js"
	turbo = "@hotwired/turbo/dist/turbo.es2017-umd.js"
)

func (b *browser) clicksOn(id string) { b.read("document.getElementById('" + id + "').click()") }

func TestLibrariesEndOnTheWaitingPage(t *testing.T) {
	type step struct{ click, endsAt string }
	for name, test := range map[string]struct {
		library, body string
		steps         []step
	}{
		"htmx": {htmx, `<a id=part hx-get=/part>a</a><a id=link hx-boost=true href=/next>b</a>
			<form hx-post=/order><button id=form>c</button></form>`,
			[]step{{"part", "/shop?a=1"}, {"form", "/shop?a=1"}, {"link", "/next"}}},
		"Turbo": {turbo, `<turbo-frame id=f><a id=part href=/part>a</a></turbo-frame><a id=link href=/next#b>b</a>
			<form method=post action=/order><button id=form>c</button></form>`,
			[]step{{"part", "/shop?a=1"}, {"form", "/shop?a=1"}, {"link", "/next#b"}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.hasLibrary(test.library)
			s.has("/shop", `<script src=/library.js data-turbo-track=reload></script><body>`+test.body)
			s.start(site(oneSeat))
			b := s.browser()
			b.open(s.url + "/shop?a=1")
			for _, step := range test.steps {
				b.reads("document.readyState + !!document.getElementById('link')", "completetrue")
				s.cli(0, "pause")
				s.cli(0, "remove --revoke "+s.list("inside").Rows[0].ID)
				b.clicksOn(step.click)
				eventually(t, "the page to check in", func() bool { return s.status("default").Waiting == 1 })
				b.reads("document.documentElement.dataset.wrScript", "1")
				b.reads("document.body.innerText.includes('not sent')", fmt.Sprint(step.click == "form"))
				s.cli(0, "resume")
				b.reads("(document.documentElement.dataset.wrStatus ?? '') + location", s.url+step.endsAt)
			}
			log := s.backendLog.String()
			wantEqual(t, "fragments and forms at the backend", strings.Count(log, "/part")+strings.Count(log, "/order"), 0)
		})
	}
}

func TestPrefetchedLinkEndsTheStayOnlyWhenClicked(t *testing.T) {
	for name, prefetcher := range map[string]string{
		"speculation rules": `<script type=speculationrules>{"prefetch":[{"urls":["/thanks"]}]}</script>`,
		"Turbo":             `<script src=/library.js></script>`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.hasLibrary(turbo)
			s.has("/shop", `<link rel=manifest href=/app>`+prefetcher+`<body><a id=link href=/thanks>a</a>`)
			s.has("/thanks", "Thank you")
			s.start(site("mode active; leave /thanks", "log"))
			b := s.browser()
			b.open(s.url + "/shop")
			command(b, page.GetAppManifest, page.GetAppManifestParams{})
			b.read("document.getElementById('link').dispatchEvent(new MouseEvent('mouseenter'))")
			eventually(t, "the prefetch", func() bool { return s.logged(`"uri":"/thanks"`) == 1 })
			wantEqual(t, "minutes left", s.seatsLeft(), "[5]")
			b.clicksOn("link")
			b.sees("Thank you")
			wantEqual(t, "minutes left after the click", s.seatsLeft(), "[0]")
			wantContains(t, s.backendLog.String(), "GET /app \n", "GET /thanks \n")
		})
	}
}

func TestPageIsLiveUnderAServiceWorkerAndAStrictPolicy(t *testing.T) {
	s := newServer(t)
	s.hasScript("/register.js", `navigator.serviceWorker.register("/worker.js")`)
	s.hasScript("/worker.js", `onactivate = () => clients.claim();
		onfetch = (event) => event.respondWith(caches.open("all").then(async (cache) => {
			const response = await cache.match(event.request, {ignoreVary: true}) ?? await fetch(event.request);
			if (response.status === 200) cache.put(event.request, response.clone());
			return response;
		}));`)
	s.has("/shop", `<script src=/register.js></script>`)
	s.start(site(oneSeat, "header {\nContent-Security-Policy \"default-src 'self'\"\n-Server\n}"))
	b := s.browser()
	b.open(s.url + "/shop")
	b.reads("!!navigator.serviceWorker.controller", "true")
	s.cli(0, "remove --revoke "+s.list("inside").Rows[0].ID)
	s.insider().enters().wantHeader("Content-Security-Policy", "default-src 'self'")

	problems := b.problems("429", "'data:,'") // the policy blocks the icon of the backend's own pages
	b.open(s.url + "/next#part")
	b.sees(inLine)
	b.reads("getComputedStyle(document.body).display + document.documentElement.dataset.wrScript", "flex1")
	wantEqual(t, "told of cookies", strings.Contains(b.text(), "ookies"), false)
	wantEqual(t, "problems", problems.String(), "")
	s.admitWaiter()
	b.sees(onTheSite)
	wantEqual(t, "address", b.read("location"), s.url+"/next#part")
}

func TestShopInAnotherSitesFrameTakesOneSeat(t *testing.T) {
	s := newServer(t)
	s.has("/shop", `<img src=/a><img src=/b><script src=/c></script><a id=link href=/next>Shop</a>`)
	s.serveHTTPS(site("mode active") + `https://blog.test:$PORT {
		header Content-Type text/html
		respond "<iframe src=https://localhost:$PORT/shop></iframe>"
	}`)
	s.awaitCertificate("blog.test")
	b := s.browserWith(`{"profile":{"cookie_controls_mode":1,"block_third_party_cookies":true}}`)
	b.open(fmt.Sprint("https://blog.test:", s.port))
	shop := b.frame("localhost")
	shop.sees("Shop")
	shop.clicksOn("link")
	shop.sees(onTheSite)
	s.wantCounts(1, 0, 0)
}
