package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const (
	asGooglebot = "User-Agent: Mozilla/5.0 (compatible; Googlebot/2.1)"
	fromCrawler = "X-Forwarded-For: 192.0.2.9"
)

func TestBotsPassByAddressAlone(t *testing.T) {
	s := newServer(t)
	s.globals = trustLoopback
	s.mux.HandleFunc("/list", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"prefixes":[{"ipv4Prefix":"192.0.2.0/24"}]}`)
	})
	s.writeFile("ours.txt", "198.51.100.0/24\r\n")
	const options = oneSeat + "; bot_ranges http://$BACKEND/list ours.txt 2001:db8::/32"
	s.start(site(options))
	s.insider()
	s.client().enters(fromCrawler, asGooglebot).wantHeader("Set-Cookie", "")
	s.client().enters("X-Forwarded-For: 198.51.100.1")
	s.client().enters("X-Forwarded-For: 2001:db8::1")
	s.client().waitsAt(1, "X-Forwarded-For: 203.0.113.1", asGooglebot)
	s.wantCounts(1, 0, 0)

	// The client wrote the first address, and the proxy added the true one.
	s.client().waitsAt(1, fromCrawler+", 203.0.113.1")
	eventually(t, "a warning", func() bool { return s.logged("trusted_proxies_strict") == 1 })

	s.reload(site(options + "; verified_bots off"))
	s.client().waitsAt(1, fromCrawler, asGooglebot)

	s.globals = ""
	s.reload(site(options))
	s.client().waitsAt(1, fromCrawler, asGooglebot)
	eventually(t, "a warning", func() bool { return s.logged("no trusted proxy") == 1 })
}

func TestStoredListOutlivesARestartAndItsServer(t *testing.T) {
	s := newServer(t)
	s.mux.HandleFunc("/list", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "127.0.0.1") })
	s.start(site(oneSeat + "; bot_ranges http://$BACKEND/list?token=hunter2"))
	eventually(t, "the list to be stored", func() bool { return len(s.stored("waiting_room.crawlers/*.json")) == 1 })
	s.backend.Close()
	s.restart()
	wantEqual(t, "poll", s.client().get("/", asGooglebot, asPoll).answer().Status, "admitted")
	s.wantCounts(0, 0, 0)
	wantEqual(t, "tokens in the log", s.logged("hunter2"), 0)
}

func TestDefaultListsAreFetchedOnlyOnceACrawlerComes(t *testing.T) {
	s := serve(t, site(oneSeat))
	in := s.insider()
	s.waiter()
	wantEqual(t, "outside calls", s.outsideLog.String(), "")

	s.client().waitsAt(2, asGooglebot)
	eventually(t, "five failed downloads", func() bool { return s.logged("cannot update the crawler list") == 5 })
	s.client().waitsAt(2, asGooglebot)
	in.enters()
	wantContains(t, s.outsideLog.String(), "developers.google.com", "www.bing.com", "search.developer.apple.com", "duckduckgo.com")
	wantEqual(t, "outside calls", strings.Count(s.outsideLog.String(), "\n"), 5)
}
