package main

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
)

const (
	respond = `header Content-Type "text/html; charset=utf-8"; header Cache-Control no-store; ` +
		`respond "Welcome to the shop"`
	offRoom      = "waiting_room idle {; mode off; }; "
	bypassedRoom = "waiting_room {; bypass /; }; "
	secret       = "secret benchbenchbenchbenchbenchbenchbenchbench"
	seats        = 1000
)

// The cases that a comparison of two binaries has too.
const (
	insiderCase      = "An insider's request"
	checkInCase      = "A check-in, with 2,000 waiting"
	firstContactCase = "First contact, with the whole page"
	offCase          = "Mode `off`"
	bypassedCase     = "Bypassed"
	storeInsiderCase = "An insider's request, with a store"
	storeCheckInCase = "A check-in, with a store and 20,000 waiting"
)

// room has long timeouts, so that nobody's row expires during a run.
func room(options string) string {
	return "waiting_room {; mode active; idle_timeout 30m; turn_validity 1h; abandon_after 2h; " +
		"cookieless_seats 0; " + options + "; }; "
}

// fill takes every seat at a site and forms a line. It returns the loads of those inside and of those who wait.
func (l *lab) fill(c *caddy, site, waiting int) (clicks, checkIns load) {
	clicks = c.load(site, click, l.crowd(c.sites[site], seats, "admitted"))
	checkIns = c.load(site, checkIn, l.crowd(c.sites[site], waiting, "waiting"))
	return clicks, checkIns
}

// newcomers is the load of first contacts with a full room.
func (c *caddy) newcomers(site int) load {
	firstContacts := c.load(site, firstContact, "")
	firstContacts.refused = true
	return firstContacts
}

// pageLength returns the bytes that the body of the waiting page takes on the wire.
func (l *lab) pageLength() int {
	c := l.caddy(room("") + respond)
	l.fill(c, 0, 2000)
	conn := must(net.Dial("tcp", c.sites[0]))
	defer conn.Close()
	must(io.WriteString(conn, firstContact))
	response := must(http.ReadResponse(bufio.NewReader(conn), nil))
	check(mustWait(response))
	return int(must(io.Copy(io.Discard, response.Body)))
}

func oneRoom(l *lab) {
	const (
		noiseCase    = "No room, to show the noise"
		proxyCase    = "An insider's request through `reverse_proxy`"
		longPageCase = "First contact, beside as long a page"
	)
	if !wanted(noiseCase, insiderCase, proxyCase, checkInCase, firstContactCase, longPageCase, offCase, bypassedCase) {
		return
	}
	const plain, plainToo, active, proxied, activeProxied, off, bypassed, longPage = 0, 1, 2, 3, 4, 5, 6, 7
	proxy := "reverse_proxy " + l.caddy(respond).sites[0]
	pageLength := l.pageLength()
	c := l.caddy([]string{
		plain:         respond,
		plainToo:      respond,
		active:        room("") + respond,
		proxied:       proxy,
		activeProxied: "waiting_room; " + proxy,
		off:           offRoom + respond,
		bypassed:      bypassedRoom + respond,
		longPage:      strings.Replace(respond, "Welcome to the shop", strings.Repeat("x", pageLength), 1),
	}...)
	clicks, checkIns := l.fill(c, active, 2000)
	clicksAt := func(site int) load { return c.load(site, click, clicks.tickets) }

	const noRoom = "`header` and `respond`"
	l.compare(noiseCase, noRoom, clicksAt(plainToo), clicksAt(plain))
	l.compare(insiderCase, noRoom, clicks, clicksAt(plain))
	l.compare(proxyCase, "no room", clicksAt(activeProxied), clicksAt(proxied))
	l.compare(checkInCase, noRoom, checkIns, c.load(plain, checkIn, checkIns.tickets))
	l.compare(firstContactCase, noRoom, c.newcomers(active), c.load(plain, firstContact, ""))
	asLong := fmt.Sprintf("the same, with %.1f KB", float64(pageLength)/1000)
	l.compare(longPageCase, asLong, c.newcomers(active), c.load(longPage, firstContact, ""))
	l.compare(offCase, noRoom, clicksAt(off), clicksAt(plain))
	l.compare(bypassedCase, noRoom, clicksAt(bypassed), clicksAt(plain))
}

//go:embed haproxy.cfg
var haproxyConfig string

func haproxy(l *lab) {
	const name = "HAProxy with a stick-table cap"
	if !wanted(name) {
		return
	}
	insiders := l.crowd(l.caddy(room("") + respond).sites[0], seats, "admitted")
	plain, capped := l.address(), l.address()
	config := strings.NewReplacer("$PLAIN", plain, "$CAPPED", capped).Replace(haproxyConfig)
	l.start(capped, "haproxy", "-db", "-f", l.write(config))
	clicksAt := func(address string) load { return load{address: address, request: click, tickets: insiders} }
	l.compare(name, "no cap", clicksAt(capped), clicksAt(plain))
	// Check that the cap holds: with every insider counted, a newcomer must be refused.
	l.rate(clicksAt(capped))
	l.rate(load{address: capped, request: click, tickets: l.write("newcomer\n"), refused: true})
}

// storeLine is so long that nobody checks in often enough to be given a repeated answer.
const storeLine = 20_000

func withAStore(l *lab) {
	if !wanted(storeInsiderCase, storeCheckInCase) {
		return
	}
	clicks, checkIns := l.fill(l.caddy(room(secret+"; "+l.store())+respond), 0, storeLine)
	memoryClicks, memoryCheckIns := l.fill(l.caddy(room(secret)+respond), 0, storeLine)
	l.compare(storeInsiderCase, "in memory", clicks, memoryClicks)
	l.compare(storeCheckInCase, "in memory", checkIns, memoryCheckIns)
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
	l.compare(name, "over 10,000", sides[0], sides[1])
	fmt.Printf("| %s | | %.0f bytes | | | |\n", memory, perWaiter[0])
}

func cookielessFlood(l *lab) {
	const name = "Memory after 10,000,000 cookieless requests, each from its own address"
	const requests, connections = 10_000_000, 4
	if !wanted(name) {
		return
	}
	c := l.caddy(room("joins_per_ip 20") + respond)
	before := c.heap()
	var all sync.WaitGroup
	for part := range connections {
		all.Go(func() {
			pipeline(c.sites[0], requests/connections, func(i int) string {
				client := net.IPv4(byte(20+part), byte(i>>16), byte(i>>8), byte(i))
				return fmt.Sprintf("GET / HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: %s\r\n\r\n", client)
			}, func(int, *http.Response) {})
		})
	}
	all.Wait()
	grown, status := c.heap()-before, c.get("/waiting_room/rooms/default")
	fmt.Printf("| %s | before them | %+.2f MB, with %.0f inside and %.0f waiting | | | |\n",
		name, grown/1e6, numberAfter(`"inside":`, status), numberAfter(`"waiting":`, status))
}
