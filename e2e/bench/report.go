package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// counter names a figure of a line's run that only grows.
type counter int

const (
	checkIns counter = iota
	pages
	handshakes
	resumed
	bytesSent
	bytesReceived
	pageBytesSent
	pageBytesReceived
	lostPlaces
	silentWaiters
	failedPages
	failedCheckIns
	failedClicks
	failedAdmin
	ownFailures
	caddyCPU
	ownCPU
	highestRSS
	counters
)

// reading is a run's state at one time.
type reading struct {
	at           time.Time
	counts       [counters]float64
	joined, open float64
	status       *roomStatus
}

func (r *lineRun) read() reading {
	l := r.line
	count := func(f *failures) float64 {
		n, _ := f.read()
		return float64(n)
	}
	return reading{
		at:     time.Now(),
		joined: float64(l.joined.Load()),
		open:   float64(l.traffic.open.Load()),
		status: r.watch.status.Load(),
		counts: [counters]float64{
			checkIns:          float64(l.checkIns.Load()),
			pages:             float64(l.pages.Load()),
			handshakes:        float64(l.traffic.handshakes.Load()),
			resumed:           float64(l.traffic.resumed.Load()),
			bytesSent:         float64(l.traffic.sent.Load()),
			bytesReceived:     float64(l.traffic.received.Load()),
			pageBytesSent:     float64(l.pageSent.Load()),
			pageBytesReceived: float64(l.pageReceived.Load()),
			lostPlaces:        count(&l.lost),
			silentWaiters:     float64(l.silent()),
			failedPages:       count(&l.failedPages),
			failedCheckIns:    count(&l.failedCheckIns),
			failedClicks:      count(&r.insiders.failed),
			failedAdmin:       count(&r.watch.failedAdmin),
			ownFailures:       count(&l.ownFailures),
			caddyCPU:          cpuSeconds(r.watch.pid),
			ownCPU:            cpuSeconds(os.Getpid()),
			highestRSS:        r.watch.memory("VmHWM"),
		},
	}
}

// period is a column of the report.
type period struct {
	name     string
	from, to reading
}

func (p period) seconds() float64        { return p.to.at.Sub(p.from.at).Seconds() }
func (p period) count(c counter) float64 { return p.to.counts[c] - p.from.counts[c] }
func (p period) rate(c counter) float64  { return p.count(c) / p.seconds() }

func (p period) quantile(s *series, share float64) float64 {
	return s.quantile(p.from.at, p.to.at, share)
}

// peakRSS prefers the kernel's record, if it was set in this period, since samples can miss a peak.
func (r *lineRun) peakRSS(p period) float64 {
	if p.count(highestRSS) > 0 {
		return p.to.counts[highestRSS]
	}
	return p.quantile(&r.watch.rss, 1)
}

type figure struct {
	name, format string
	value        float64
}

// figures returns a period's column. What the empty line costs is taken off the costs of a waiter or a check-in.
func (r *lineRun) figures(p period) []figure {
	empty := r.periods[0]
	grown := r.peakRSS(p) - r.peakRSS(empty)
	lineCPU := p.count(caddyCPU) - empty.rate(caddyCPU)*p.seconds()
	polls := p.count(checkIns)
	if p.count(pages) > 0 && p.from.joined == 0 {
		polls = math.NaN() // the arrivals' first contacts would pass for the cost of check-ins
	}
	kept := p.to.open
	if kept < p.to.joined*0.99 {
		kept = math.NaN() // the memory is then not that of kept connections alone
	}
	return []figure{
		{"Seconds", "%.0f", p.seconds()},
		{"Inside at the end, by the room's status", "%.0f", p.to.status.Inside},
		{"Waiting at the end, by the room's status", "%.0f", p.to.status.Waiting},
		{"Waiters who have been given a place", "%.0f", p.to.joined},
		{"Check-ins a second", "%.0f", p.rate(checkIns)},
		{"Waiters who lost their place", "%.0f", p.count(lostPlaces)},
		{"Waiters silent for over 90 s", "%.0f", p.count(silentWaiters)},
		{"Failed first contacts", "%.0f", p.count(failedPages)},
		{"Failed check-ins", "%.0f", p.count(failedCheckIns)},
		{"Waiters' new connections a second", "%.1f", p.rate(handshakes)},
		{"Of those, resumed", "%.0f%%", 100 * p.count(resumed) / p.count(handshakes)},
		{"Waiters' open connections at the end", "%.0f", p.to.open},
		{"Caddy's CPU", "%.2f cores", p.rate(caddyCPU)},
		{"CPU per check-in, above the empty line", "%.2f ms", 1000 * lineCPU / polls},
		{"Peak RSS", "%.0f MB", r.peakRSS(p) / 1e6},
		{"Peak RSS, of the limit", "%.0f%%", 100 * r.peakRSS(p) / 1e6 / float64(r.megabytes)},
		{"RSS per waiter, above the empty line", "%.1f KB", grown / 1000 / p.to.joined},
		{"RSS per connection, if all are kept", "%.1f KB", grown / 1000 / kept},
		{"Peak descriptors", "%.0f", p.quantile(&r.watch.descriptors, 1)},
		{"Bytes to Caddy per check-in", "%.0f", p.count(bytesSent) / polls},
		{"Bytes from Caddy per check-in", "%.0f", p.count(bytesReceived) / polls},
		{"Bytes to Caddy per first contact", "%.0f", p.count(pageBytesSent) / p.count(pages)},
		{"Bytes from Caddy per first contact", "%.0f", p.count(pageBytesReceived) / p.count(pages)},
		{"Insiders' failures", "%.0f", p.count(failedClicks)},
		{"Insiders' 99th percentile, kept connection", "%.1f ms", p.quantile(&r.insiders.onKept, 0.99)},
		{"Insiders' 99th percentile, new connection", "%.1f ms", p.quantile(&r.insiders.onNew, 0.99)},
		{"Admin API failures", "%.0f", p.count(failedAdmin)},
		{"The generator's CPU", "%.2f cores", p.rate(ownCPU)},
		{"Requests that the generator had no descriptor for", "%.0f", p.count(ownFailures)},
	}
}

// cell is empty for a figure that has no meaning in its period.
func (f figure) cell() string {
	if math.IsNaN(f.value) || math.IsInf(f.value, 0) {
		return ""
	}
	return fmt.Sprintf(f.format, f.value)
}

func (r *lineRun) report(cutShort error) {
	if len(r.periods) == 0 {
		panic(cutShort)
	}
	whole := period{name: "Whole run", from: r.periods[0].from, to: r.periods[len(r.periods)-1].to}
	heading, rows := "| "+r.name()+" |", []string{}
	for _, f := range r.figures(whole) {
		rows = append(rows, "| "+f.name+" |")
	}
	columns := append(slices.Clone(r.periods), whole)
	for _, p := range columns {
		heading += " " + p.name + " |"
		for i, f := range r.figures(p) {
			rows[i] += " " + f.cell() + " |"
		}
	}
	fmt.Printf("\n%s\n|---|%s\n%s\n\n", heading, strings.Repeat("---|", len(columns)), strings.Join(rows, "\n"))

	if cutShort != nil {
		fmt.Printf("- The run was cut short: %v\n", cutShort)
	}
	if connections := whole.to.status.Connections; connections != nil {
		fmt.Printf("- Connections at the end, by the room's status: `%s`\n", connections)
	}
	showFirst := func(what string, f *failures) {
		if _, first := f.read(); first != nil {
			fmt.Printf("- The first %s: %v\n", what, first)
		}
	}
	showFirst("failed first contact", &r.line.failedPages)
	showFirst("failed check-in", &r.line.failedCheckIns)
	showFirst("failure of an insider", &r.insiders.failed)
	showFirst("lost place", &r.line.lost)
	showFirst("failure of the admin API", &r.watch.failedAdmin)
}
