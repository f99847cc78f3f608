package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// insiders hold every seat of a room. A few of them click all the while, and time their requests.
type insiders struct {
	ctx     context.Context
	site    *tlsSite
	traffic traffic

	// The times of their requests in milliseconds, failed ones included.
	onKept, onNew series
	failed        failures
}

// seatInsiders fills the room, and keeps it full until the context ends.
func seatInsiders(ctx context.Context, site *tlsSite) *insiders {
	in := &insiders{ctx: ctx, site: site}
	jars, shared := make([]cookieJar, seats), in.newTab()
	for range 100 { // the certificate is made after Caddy begins to listen
		if in.click(shared, &jars[0]) == nil || !sleep(ctx, 100*time.Millisecond) {
			break
		}
	}
	for i := range jars {
		check(in.click(shared, &jars[i]))
		check(in.click(shared, &jars[i])) // a seat is firm once its cookie has come back
	}
	go in.clickOnKeptConnection(&jars[0])
	go in.clickOnKeptConnection(&jars[1])
	go in.clickOnNewConnections(&jars[2])
	go in.clickOnNewConnections(&jars[3])
	go in.keepSeats(shared, jars[4:])
	return in
}

// newTab gives all insiders one address, so that a ticket is good on any of their connections.
func (in *insiders) newTab() *tab {
	return &tab{site: in.site, traffic: &in.traffic, source: net.IPv4(127, 0, 0, 2)}
}

func (in *insiders) click(t *tab, jar *cookieJar) error {
	response, err := t.get(in.ctx, pageHeader.Clone(), jar, io.Discard)
	if err != nil {
		return err
	}
	if status := response.Header.Get("Waiting-Room"); response.StatusCode != http.StatusOK || status != "" {
		return fmt.Errorf("HTTP %d with the status %q", response.StatusCode, status)
	}
	return nil
}

const clickInterval = 100 * time.Millisecond

func (in *insiders) timeClick(t *tab, jar *cookieJar, times *series) {
	began := time.Now()
	in.failed.add(in.click(t, jar))
	times.add(time.Since(began).Seconds() * 1000)
}

func (in *insiders) clickOnKeptConnection(jar *cookieJar) {
	t := in.newTab()
	every(in.ctx, clickInterval, func() { in.timeClick(t, jar, &in.onKept) })
}

// clickOnNewConnections has no TLS session to resume, which is the worst case.
func (in *insiders) clickOnNewConnections(jar *cookieJar) {
	every(in.ctx, clickInterval, func() {
		t := in.newTab()
		in.timeClick(t, jar, &in.onNew)
		t.hangUp()
	})
}

// keepSeats uses each seat about every 100 s, which is well within the default idle_timeout.
func (in *insiders) keepSeats(t *tab, jars []cookieJar) {
	next := 0
	every(in.ctx, clickInterval, func() {
		in.failed.add(in.click(t, &jars[next%len(jars)]))
		next++
	})
}
