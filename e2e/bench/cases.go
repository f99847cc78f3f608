package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
)

const (
	respond = `header Content-Type "text/html; charset=utf-8"; header Cache-Control no-store; respond "Welcome to the shop"`
	seats   = 1000
	// pageSize is about that of the built-in page in English.
	pageSize = 9500
)

// room has long timeouts, so that nobody's row expires during a run.
func room(options string) string {
	return "waiting_room {; mode active; idle_timeout 30m; turn_validity 1h; abandon_after 2h; cookieless_seats 0; " + options + "; }; "
}

func oneRoom(l *lab) {
	names := []string{"No room, to show the noise", "An insider's request", "An insider's request through `reverse_proxy`",
		"A check-in, with 2,000 waiting", "First contact, with the whole page", "Mode `off`", "Bypassed", "First contact, beside as long a page"}
	if !wanted(names...) {
		return
	}
	proxy := "reverse_proxy " + l.caddy(respond).sites[0]
	c := l.caddy(respond, respond, room("")+respond, proxy, "waiting_room; "+proxy,
		"waiting_room idle {; mode off; }; "+respond, "waiting_room {; bypass /; }; "+respond,
		strings.Replace(respond, "shop", strings.Repeat("x", pageSize), 1))
	insiders, waiters := l.crowd(c.sites[2], seats, "admitted"), l.crowd(c.sites[2], 2000, "waiting")
	page := c.load(2, firstContact, "")
	page.refused = true

	const plain = "`header` and `respond`"
	l.compare(names[0], plain, 0, c.load(1, click, insiders), c.load(0, click, insiders))
	l.compare(names[1], plain, 0.95, c.load(2, click, insiders), c.load(0, click, insiders))
	l.compare(names[2], "no room", 0.98, c.load(4, click, insiders), c.load(3, click, insiders))
	l.compare(names[3], plain, 0.92, c.load(2, checkIn, waiters), c.load(0, checkIn, waiters))
	l.compare(names[4], plain, 0.85, page, c.load(0, firstContact, ""))
	l.compare(names[7], "the same, with 9.5 KB", 0, page, c.load(7, firstContact, ""))
	l.compare(names[5], plain, 0.99, c.load(5, click, insiders), c.load(0, click, insiders))
	l.compare(names[6], plain, 0.99, c.load(6, click, insiders), c.load(0, click, insiders))
}

//go:embed haproxy.cfg
var haproxyConfig string

func haproxy(l *lab) {
	const name = "HAProxy with a stick-table cap"
	if !wanted(name) {
		return
	}
	insiders, plain, capped := l.crowd(l.caddy(room("") + respond).sites[0], seats, "admitted"), l.address(), l.address()
	l.start(capped, "haproxy", "-db", "-f", l.write(strings.NewReplacer("$PLAIN", plain, "$CAPPED", capped).Replace(haproxyConfig)))
	l.compare(name, "no cap", 0, load{address: capped, request: click, tickets: insiders}, load{address: plain, request: click, tickets: insiders})
	l.rate(load{address: capped, request: click, tickets: insiders})
	l.rate(load{address: capped, request: click, tickets: l.write("newcomer\n"), refused: true}) // so the cap does hold
}

func withAStore(l *lab) {
	names := []string{"An insider's request, with a store", "A check-in, with a store and 20,000 waiting"}
	if !wanted(names...) {
		return
	}
	address := l.address()
	valkey, _ := exec.LookPath("valkey-server")
	l.start(address, cmp.Or(valkey, "redis-server"), "--bind", "127.0.0.1", "--port", fmt.Sprint(l.lastPort), "--save", "", "--dir", l.dir)
	secret := "secret " + strings.Repeat("bench", 8)
	var insiders, waiters [2]load
	for i, options := range []string{secret + "; store valkey://" + address, secret} {
		c := l.caddy(room(options) + respond)
		insiders[i] = c.load(0, click, l.crowd(c.sites[0], seats, "admitted"))
		// So many that nobody asks often enough to be given a repeated answer.
		waiters[i] = c.load(0, checkIn, l.crowd(c.sites[0], 20_000, "waiting"))
	}
	l.compare(names[0], "in memory", 0.95, insiders[0], insiders[1])
	l.compare(names[1], "in memory", 0.5, waiters[0], waiters[1])
}

func millionWaiters(l *lab) {
	const name, memory = "Check-ins spread over 1,000,000 waiters", "Memory per waiter, at 1,000,000"
	if !wanted(name, memory) {
		return
	}
	var sides [2]load
	var perWaiter [2]float64
	for i, size := range []int{1_000_000, 10_000} {
		c := l.caddy(room("") + respond)
		l.crowd(c.sites[0], seats, "admitted")
		before := c.heap()
		sides[i] = c.load(0, checkIn, l.crowd(c.sites[0], size, "waiting"))
		perWaiter[i] = (c.heap() - before) / float64(size)
	}
	l.compare(name, "over 10,000", 0.85, sides[0], sides[1])
	fmt.Printf("| %s | | 160 bytes | %.0f bytes%s | | | |\n", memory, perWaiter[0], missed(perWaiter[0] > 160))
}

func cookielessFlood(l *lab) {
	const name, requests, connections = "Memory after 10,000,000 cookieless requests, each from its own address", 10_000_000, 4
	if !wanted(name) {
		return
	}
	c := l.caddy(room("joins_per_ip 20") + respond)
	before := c.heap()
	var all sync.WaitGroup
	for part := range connections {
		all.Go(func() {
			pipeline(c.sites[0], requests/connections, func(i int) string {
				return fmt.Sprintf("GET / HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: %s\r\n\r\n", net.IPv4(byte(20+part), byte(i>>16), byte(i>>8), byte(i)))
			}, func(int, *http.Response) {})
		})
	}
	all.Wait()
	grown, status := c.heap()-before, c.get("/waiting_room/rooms/default")
	fmt.Printf("| %s | before them | its %d seats | %+.2f MB%s, with %.0f inside and %.0f waiting | | | |\n",
		name, seats, grown/1e6, missed(grown > 2e6), numberAfter(`"inside":`, status), numberAfter(`"waiting":`, status))
}
