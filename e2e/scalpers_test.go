package e2e

import (
	"encoding/base64"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
)

const (
	byHeader   = "; identity {header.X-User}; sign_in_url /sign-in?to={path}"
	trustLocal = "servers {\ntrusted_proxies static 127.0.0.1\n}"
)

func TestAccountHasOnePlaceInAnyNumberOfBrowsers(t *testing.T) {
	s := serve(t, site(oneSeat+byHeader))
	guest := s.client()
	wantContains(t, guest.get("/sale", asPage).wantHeader("Waiting-Room", "sign_in").wantHeader("Set-Cookie", "").text, `href="/sign-in?to=/sale"`)
	wantContains(t, guest.get("/", asPoll).text, `"status":"sign_in"`, `"sign_in_url":"/sign-in?to=/"`)
	s.wantLogged("warnings about the order", "identity is empty", 1)

	shared := s.client()
	shared.enters("X-User: ada")
	s.client("X-User: ada", "User-Agent: a phone").enters()
	laptop, phone := s.client(), s.client("User-Agent: a phone")
	laptop.waitsAt(1, "X-User: bob")
	shared.waitsAt(2, "X-User: cyd")
	wantEqual(t, "the next account's poll in that browser", shared.get("/", asPoll).answer().Position, 2)
	phone.waitsAt(1, "X-User: bob")
	s.wantCounts(1, 0, 2)
	wantEqual(t, "arrivals", s.report("").Arrivals, 3)

	bobsKey := "Waiting-Room-Key: " + decode[struct{ Key string }](laptop.get("/", asPoll)).Key
	wantEqual(t, "with another account's key", shared.get("/", asPoll, bobsKey).answer().Position, 2)
	wantEqual(t, "with the key alone", s.client("User-Agent: roaming").get("/", asPoll, bobsKey).answer().Position, 1)
	s.freeSeat()
	phone.enters()
	laptop.enters()
	s.wantCounts(1, 0, 1)

	s.setGate("closed")
	laptop.get("/", "X-User: dee").wantHeader("Waiting-Room", "closed")
	wantEqual(t, "a refused account's poll", laptop.get("/", asPoll).answer().Status, "closed")
	for _, name := range []string{`"ada"`, "bob", "cyd"} {
		wantEqual(t, name+" in the log or a table", strings.Contains(s.log.String()+s.admin(http.MethodGet, "/default/queue").text, name), false)
	}
}

func TestAccountsKeepTheirRowsThroughARotation(t *testing.T) {
	const oldKey, newKey = " the-former-secret-of-enough-length-000", " the-present-secret-of-enough-length-00"
	s := serve(t, site(oneSeat+byHeader+"; secret"+oldKey))
	ada, bob := s.client("X-User: ada"), s.client("X-User: bob")
	for _, secrets := range []string{oldKey, newKey + oldKey, newKey} {
		s.reload(site(oneSeat + byHeader + "; secret" + secrets))
		ada.enters()
		bob.waitsAt(1)
		s.wantCounts(1, 0, 1)
	}
	s.client().get("/").wantHeader("Waiting-Room", "sign_in")
	s.reload(site(oneSeat + "; identity {http.auth.user.id}"))
	s.client().get("/").wantHeader("Waiting-Room", "sign_in")
	s.wantLogged("warnings about the order, which the last config got wrong", "identity is empty", 1)
}

func TestAccountDrawsOnceForAnOpening(t *testing.T) {
	s := serve(t, site(oneSeat+byHeader+"; opens_at 2099-05-17T10:00Z"))
	draw := func(order []int) string {
		for _, account := range order {
			s.client(fmt.Sprint("X-User: ", account)).get("/").wantHeader("Waiting-Room", "not_open")
		}
		return strings.Join(s.queueIDs(), " ")
	}
	first := draw(rand.Perm(12))
	wantEqual(t, "without their cookies", draw(rand.Perm(12)), first)
	s.cli(0, "remove --revoke "+first)
	wantEqual(t, "after leaving and coming back", draw(rand.Perm(12)), first)
	s.cli(0, "remove --revoke "+first)
	s.set(`{"opens_at":"2099-05-24T10:00Z"}`)
	wantEqual(t, "next week's is the same", draw(rand.Perm(12)) == first, false)
}

func TestIdentityExamplesSpareCheckInsAndLetNobodyNameThemselves(t *testing.T) {
	t.Parallel()
	t.Run("basic_auth", func(t *testing.T) {
		s := serveExample(t, "identity-basic-auth")
		as := func(user string) string {
			return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user+":secret"))
		}
		s.client().get("/").wantStatus(http.StatusUnauthorized)
		s.client(as("on-call")).enters()
		s.client(as("on-call")).enters()
		waiter := s.client()
		waiter.waitsAt(1, as("press"))
		wantEqual(t, "a poll without the password", waiter.get("/", asPoll).answer().Position, 1)
		before := s.backendLog.String()
		wantEqual(t, "a stranger's poll", s.client().get("/", asPoll).answer().Status, "sign_in")
		s.client().send(http.MethodOptions, "/", "", asPoll, "Origin: http://a.test", "Access-Control-Request-Method: GET").wantStatus(http.StatusForbidden)
		wantEqual(t, "what reached the app", s.backendLog.String(), before)
	})
	t.Run("forward_auth", func(t *testing.T) {
		s := serveExample(t, "identity-forward-auth")
		var asked syncBuffer
		s.mux.HandleFunc("/api/authz/forward-auth", func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(&asked, "x")
			if session := r.Header.Get("Session"); session != "" {
				w.Header().Set("Remote-User", session)
			}
		})
		s.client("Session: ada").enters()
		waiter := s.client()
		waiter.waitsAt(1, "Session: bob")
		wantEqual(t, "a poll", waiter.get("/", asPoll).answer().Position, 1)
		wantEqual(t, "a poll that names itself", s.client("Remote-User: ada").get("/", asPoll).answer().Status, "sign_in")
		wantEqual(t, "calls of the sign-on service", asked.String(), "xx")
		wantContains(t, s.client("Remote-User: ada").get("/").wantHeader("Waiting-Room", "sign_in").text, "https://auth.example.com/?rd=https://shop.test%2F")
	})
}

type addressStatus struct {
	Warnings  []string
	Addresses struct {
		Busiest []struct {
			Group string
			Rows  int
		}
	}
}

func (s *server) addresses() addressStatus {
	return decode[addressStatus](s.admin(http.MethodGet, "/default"))
}

// from returns a new browser that has made first contact from an address and checked in.
func (s *server) from(address int, headers ...string) *client {
	c := s.client(append(headers, fmt.Sprintf("X-Forwarded-For: 10.%d.%d.1", address/256, address%256))...)
	c.get("/")
	c.get("/", asPoll)
	return c
}

func TestBusyAddressIsShownLimitedAndSentBack(t *testing.T) {
	s := newServer(t)
	s.globals = trustLocal
	s.start(site(oneSeat + "; opens_at 2099-05-17T10:00Z"))
	var script []*client
	var people []string
	for i := range 24 {
		script = append(script, s.from(1))
		if i < 6 {
			people = append(people, s.from(100+i).id())
		}
	}
	shown := s.addresses()
	wantContains(t, strings.Join(shown.Warnings, ""), "one address holds 80%", "trusted_proxies")
	wantContains(t, s.client().get(s.adminURL("/metrics")).text, `busiest_address_share{room="default"} 0.8`)
	group := shown.Addresses.Busiest[0].Group
	wantContains(t, s.cli(0, "addresses"), group+" 24 80.0%")

	wantContains(t, s.cli(0, "addresses --send-back "+group), "Removed 24")
	s.set(`{"max_per_ip":5}`)
	for _, c := range script {
		c.get("/", asPoll)
	}
	wantEqual(t, "the last of the script", script[23].get("/", asPoll).answer().Status, "limited")
	line := s.queueIDs()
	wantEqual(t, "the line", len(line), 11)
	wantEqual(t, "its front", fmt.Sprint(slices.Sorted(slices.Values(line[:6]))), fmt.Sprint(slices.Sorted(slices.Values(people))))

	s.stop()
	s.restart()
	wantEqual(t, "after a restart", fmt.Sprint(s.addresses().Addresses.Busiest), "[{"+group+" 5}]")
	s.set(`{"opens_at":"","capacity":100}`)
	eventually(t, "a seat", func() bool { return script[0].get("/").StatusCode == http.StatusOK })
	wantContains(t, s.change(http.MethodDelete, "/addresses/"+group+"?revoke=true", "").text, `"removed":5`)
	s.change(http.MethodDelete, "/addresses/10.0.1.1", "").wantStatus(http.StatusNotFound)
}

var people = flag.Int("scalpers.people", 10, "the people of TestScriptAgainstPeople; `make scalpers` sends 1,000")

// A script has ten identities for each person, and a twentieth as many accounts. There are seats for a fifth of the people.
func TestScriptAgainstPeople(t *testing.T) {
	t.Parallel()
	seats, accounts, many := *people/5, max(1, *people/20), max(2, *people/10)
	for _, defence := range []string{"", "; max_per_ip 1", byHeader} {
		t.Run(defence, func(t *testing.T) {
			s := newServer(t)
			s.globals = trustLocal
			s.start(site(fmt.Sprint("mode active; abandon_after 1h; turn_validity 1h; capacity ", seats, defence)))
			for _, opensAt := range []string{"", "2099-05-17T10:00Z"} {
				for _, addresses := range []int{1, many} {
					s.change(http.MethodPost, "/clear", "")
					s.set(`{"opens_at":"` + opensAt + `"}`)
					script := map[string]bool{}
					for i := range 10 * *people { // which is always first
						if c := s.from(i%addresses, fmt.Sprint("X-User: script", i%accounts)); c.hasTicket() {
							script[c.id()] = true
						}
					}
					for i := range *people {
						s.from(1000+i, fmt.Sprint("X-User: person", i))
					}
					s.set(`{"opens_at":""}`)
					eventually(t, "every seat to be given", func() bool { return s.status("default").Active == seats })
					won := 0
					for _, row := range s.list("inside?limit=all").Rows {
						if script[row.ID] {
							won++
						}
					}
					t.Logf("defence %q, opening %q, %d addresses: the script has %d of %d seats", defence, opensAt, addresses, won, seats)
					if most := map[string]int{"": seats, byHeader: accounts, "; max_per_ip 1": addresses}[defence]; won > most {
						t.Errorf("want at most %d", most)
					}
				}
			}
		})
	}
}
