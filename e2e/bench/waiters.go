package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"
)

// longSilence is the default turn_validity, after which the room takes a waiter to be away.
const longSilence = 90 * time.Second

// line is a crowd of waiters, each with a tab of its own.
type line struct {
	ctx     context.Context
	waiters []waiter
	traffic traffic

	joined, checkIns                  atomic.Int64
	pages, pageSent, pageReceived     atomic.Int64
	failedPages, failedCheckIns, lost failures
	// ownFailures are for want of descriptors in this process, so they are not Caddy's fault.
	ownFailures failures
}

// waiter does what the waiting page does. Between requests it has a timer, but no goroutine.
type waiter struct {
	line *line
	tab  tab
	jar  cookieJar

	pageAt  time.Time
	id, key string
	// position is 0 until it may no longer rise.
	position     int
	joined, lost bool

	// heardAt is the time of the last answer, in Unix nanoseconds.
	heardAt   atomic.Int64
	wasSilent atomic.Bool
}

func newLine(ctx context.Context, site *tlsSite, size int) *line {
	l := &line{ctx: ctx, waiters: make([]waiter, size)}
	for i := range l.waiters {
		// An address each, from 127.1.0.0 up, so that ports do not run out.
		source := net.IPv4(127, byte(1+i>>16), byte(i>>8), byte(i))
		l.waiters[i] = waiter{line: l, tab: tab{site: site, traffic: &l.traffic, source: source}}
	}
	return l
}

// arrive starts the waiters. It returns when all have a place, or half a minute after the last has come.
func (l *line) arrive(perSecond float64) {
	began := time.Now()
	for i := range l.waiters {
		due := began.Add(time.Duration(float64(i) / perSecond * float64(time.Second)))
		if !sleep(l.ctx, time.Until(due)) {
			return
		}
		go l.waiters[i].act()
	}
	for range 300 {
		if l.allJoined() || !sleep(l.ctx, 100*time.Millisecond) {
			return
		}
	}
}

func (l *line) allJoined() bool { return l.joined.Load() == int64(len(l.waiters)) }

// silent counts the waiters who have had a long silence, or are in one.
func (l *line) silent() (count int) {
	for i := range l.waiters {
		if w := &l.waiters[i]; w.wasSilent.Load() || w.isSilent() {
			count++
		}
	}
	return count
}

func (w *waiter) isSilent() bool {
	heardAt := w.heardAt.Load()
	return heardAt != 0 && time.Since(time.Unix(0, heardAt)) > longSilence
}

func (w *waiter) heard() {
	if w.isSilent() {
		w.wasSilent.Store(true)
	}
	w.heardAt.Store(time.Now().UnixNano())
}

// act makes the waiter's next request, and sets the timer for the one after.
func (w *waiter) act() {
	request, failed := w.checkIn, &w.line.failedCheckIns
	if w.pageAt.IsZero() {
		request, failed = w.loadPage, &w.line.failedPages
	}
	pause, err := request()
	if w.line.ctx.Err() != nil {
		return
	}
	if errors.Is(err, syscall.EMFILE) {
		failed = &w.line.ownFailures
	}
	if err != nil {
		failed.add(err)
		pause = 5*time.Second + rand.N(10*time.Second)
	}
	time.AfterFunc(pause, w.act)
}

// loadPage asks for no pause, since the page's script polls at once.
func (w *waiter) loadPage() (time.Duration, error) {
	response, err := w.tab.get(w.line.ctx, pageHeader.Clone(), &w.jar, io.Discard)
	if err != nil {
		return 0, err
	}
	if err := mustWait(response); err != nil {
		return 0, err
	}
	w.pageAt = time.Now()
	w.heard()
	w.line.pages.Add(1)
	w.line.pageSent.Add(w.tab.wire.sent.Load())
	w.line.pageReceived.Add(w.tab.wire.received.Load())
	return 0, nil
}

func mustWait(response *http.Response) error {
	if status := response.Header.Get("Waiting-Room"); status != "waiting" {
		return fmt.Errorf("HTTP %d with the status %q", response.StatusCode, status)
	}
	return nil
}

type pollAnswer struct {
	ID, Key, Lost string
	Position      int
}

func (w *waiter) checkIn() (time.Duration, error) {
	// Someone who got the page earlier but polls later rightly goes ahead, so a new position may still rise.
	settled := w.line.allJoined() || time.Since(w.pageAt) > time.Minute
	header := pollHeader.Clone()
	if w.key != "" {
		header.Set("Waiting-Room-Key", w.key)
	}
	var body bytes.Buffer
	response, err := w.tab.get(w.line.ctx, header, &w.jar, &body)
	if err != nil {
		return 0, err
	}
	if err := mustWait(response); err != nil {
		return 0, err
	}
	var answer pollAnswer
	if err := json.Unmarshal(body.Bytes(), &answer); err != nil {
		return 0, err
	}
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	if err != nil {
		return 0, fmt.Errorf("reading Retry-After: %w", err)
	}
	w.heard()
	w.notePlace(answer, settled)
	w.line.checkIns.Add(1)
	return time.Duration(max(seconds, 1)) * time.Second, nil
}

func (w *waiter) notePlace(answer pollAnswer, settled bool) {
	if !w.joined && answer.Position > 0 {
		w.joined = true
		w.line.joined.Add(1)
	}
	replaced := answer.Lost != "" || w.id != "" && answer.ID != w.id
	overtaken := w.position != 0 && answer.Position > w.position
	if (replaced || overtaken) && !w.lost {
		w.lost = true
		w.line.lost.add(fmt.Errorf("%s at %d became %s at %d, with lost=%q",
			w.id, w.position, answer.ID, answer.Position, answer.Lost))
	}
	w.id, w.key = cmp.Or(answer.ID, w.id), cmp.Or(answer.Key, w.key)
	if settled {
		w.position = answer.Position
	}
}
