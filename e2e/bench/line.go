package main

import (
	"context"
	"flag"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

// The cases in this file form a line of browsers, each with its own TLS connection. They need Linux.

var (
	waiterCount = flag.Int("waiters", 0, "run only a line of this many browsers, up to 1,000,000")
	descriptors = flag.Int("descriptors", 0, "with -waiters: Caddy's limit on descriptors")
	memoryLimit = flag.Int("memory", 0, "with -waiters: Caddy's memory in MB, of which GOMEMLIMIT is 90%")
	useHTTP1    = flag.Bool("http1", false, "with -waiters: HTTP/1.1 in place of HTTP/2")
	arrivalRate = flag.Float64("arrivals", 200, "for a line of browsers: newcomers a second, at least 1")
	window      = flag.Duration("window", 100*time.Second, "for a line of browsers: how long to measure, 2s to 1h")
	withReload  = flag.Bool("reload", false, "for a line of browsers: reload Caddy's config in mid-window")
	roomOptions = flag.String("options", "", `for a line of browsers: room options, such as "refresh 10s; bind none"`)
)

// lineCase is a line's size and protocol, and Caddy's limits. A limit of 0 is none.
type lineCase struct {
	waiters, descriptors, megabytes int
	http1                           bool
}

var usualLines = []lineCase{
	{waiters: 20_000, descriptors: 4096, megabytes: 512},
	{waiters: 5000},
	{waiters: 5000, http1: true},
}

func lineFlagsAreValid() bool {
	if *waiterCount == 0 && (*descriptors != 0 || *memoryLimit != 0 || *useHTTP1) {
		return false
	}
	return *waiterCount >= 0 && *waiterCount <= 1_000_000 && *descriptors >= 0 && *memoryLimit >= 0 &&
		*arrivalRate >= 1 && *window >= 2*time.Second && *window <= time.Hour
}

func (c lineCase) name() string {
	protocol := "HTTP/2"
	if c.http1 {
		protocol = "HTTP/1.1"
	}
	name := fmt.Sprintf("A line of %d browsers on %s", c.waiters, protocol)
	if c.descriptors > 0 {
		name += fmt.Sprintf(", %d descriptors", c.descriptors)
	}
	if c.megabytes > 0 {
		name += fmt.Sprintf(", %d MB", c.megabytes)
	}
	return name
}

// command puts the limits on a command. Each step replaces the one before, so the process's ID is Caddy's.
func (c lineCase) command(words ...string) []string {
	if c.megabytes > 0 {
		words = append([]string{"env", fmt.Sprint("GOMEMLIMIT=", c.megabytes*900_000)}, words...)
	}
	if c.descriptors > 0 {
		words = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, c.descriptors), "sh"}, words...)
	}
	return words
}

// lineConfig trusts no proxy, as the browsers come directly. It has no verified bots, whose lists are downloaded.
const lineConfig = `{
	admin %s
	default_bind 127.0.0.1
	skip_install_trust
	auto_https disable_redirects
}
%s {
	tls internal
	waiting_room {
		mode active
		verified_bots off
		%s
	}
	reverse_proxy %s
}
`

// lineRun is a case under way.
type lineRun struct {
	lineCase
	watch    *watch
	insiders *insiders
	line     *line
	periods  []period
}

func (c lineCase) run(l *lab) {
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // memory is spent to leave more of the CPU to Caddy
	backend, admin := l.caddy(respond).sites[0], l.address()
	site := newTLSSite(l.address(), c.http1)
	options := strings.ReplaceAll(*roomOptions, "; ", "\n")
	config := fmt.Sprintf(lineConfig, admin, strings.TrimSuffix(site.url, "/"), options, backend)
	command := c.command(*caddyPath, "run", "--adapter", "caddyfile", "--config", l.write(config))
	pid := l.start(site.address, command[0], command[1:]...)

	ctx, stop := context.WithCancelCause(l.ctx)
	defer stop(nil)
	r := &lineRun{lineCase: c, insiders: seatInsiders(ctx, site), line: newLine(ctx, site, c.waiters)}
	r.watch = startWatch(ctx, pid, admin, stop)

	r.measure("Empty line", func() { sleep(ctx, min(*window, 30*time.Second)) })
	r.measure("Arrivals", func() { r.line.arrive(*arrivalRate) })
	steady := *window
	if *withReload {
		steady /= 2
	}
	r.measure("Steady", func() {
		var profiling sync.WaitGroup
		if *profiles != "" {
			profiling.Go(func() { r.watch.profile(c.name(), min(steady/2, 30*time.Second)) })
		}
		sleep(ctx, steady)
		profiling.Wait()
	})
	if *withReload {
		r.measure("After a reload", func() {
			go r.watch.reload(config)
			sleep(ctx, min(*window, time.Minute))
		})
	}
	r.report(context.Cause(ctx))
}

// measure adds a period to the report, unless the run has been cut short.
func (r *lineRun) measure(name string, during func()) {
	if r.line.ctx.Err() != nil {
		return
	}
	from := r.read()
	during()
	r.periods = append(r.periods, period{name: name, from: from, to: r.read()})
}
