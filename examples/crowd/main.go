// Crowd sends simulated visitors to a site behind a waiting room. Each keeps
// cookies, waits as the waiting page would, clicks for a while and leaves.
//
//	go run ./examples/crowd -url http://localhost:8080 -visitors 300
//
// Point it only at a site of your own.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	site     = flag.String("url", "http://localhost:8080/", "the page to visit")
	visitors = flag.Int("visitors", 300, "how many come")
	arrivals = flag.Duration("over", 2*time.Minute, "the time over which they arrive")
	stay     = flag.Duration("stay", 20*time.Second, "the mean time that one goes on clicking")
	clickGap = flag.Duration("click", 5*time.Second, "the mean time between clicks")
	limit    = flag.Duration("for", 30*time.Minute, "when to stop, whoever is still waiting")
)

var (
	transport                      = &http.Transport{MaxIdleConnsPerHost: 256, MaxConnsPerHost: 256}
	admitted, turnedAway, failures atomic.Int64
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, *limit)
	defer cancel()

	var crowd sync.WaitGroup
	for n := range *visitors {
		crowd.Go(func() {
			if sleep(ctx, rand.N(*arrivals+1)) {
				visit(ctx, n)
			}
		})
	}
	crowd.Wait()
	fmt.Printf("%d of %d were admitted, %d found the gate closed, and %d requests failed\n", admitted.Load(), *visitors, turnedAway.Load(), failures.Load())
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func around(mean time.Duration) time.Duration {
	return time.Duration(rand.ExpFloat64() * float64(mean))
}

type answer struct {
	Status     string
	RetryAfter int  `json:"retry_after"`
	NoTicket   bool `json:"no_ticket"`
}

func visit(ctx context.Context, n int) {
	jar, _ := cookiejar.New(nil) // it cannot fail without options
	browser := &http.Client{Transport: transport, Jar: jar, Timeout: 30 * time.Second}
	for first := true; ; first = false {
		a := ask(ctx, browser, n, !first)
		if a.Status == "admitted" {
			break
		}
		if a.Status == "closed" {
			turnedAway.Add(1)
			return
		}
		pause := time.Duration(a.RetryAfter) * time.Second
		if first && a.NoTicket {
			pause = 0 // the page checks in at once
		}
		if !sleep(ctx, pause) {
			return
		}
	}
	admitted.Add(1)
	for leaves := time.Now().Add(around(*stay)); ; {
		ask(ctx, browser, n, false)
		if gap := around(*clickGap); time.Now().Add(gap).After(leaves) || !sleep(ctx, gap) {
			return
		}
	}
}

func ask(ctx context.Context, browser *http.Client, n int, poll bool) answer {
	failed := answer{RetryAfter: 5}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, *site, nil)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Its own, so that monitor mode tells the visitors apart.
	request.Header.Set("User-Agent", fmt.Sprint("crowd/", n))
	if poll {
		request.Header.Set("Waiting-Room-Poll", "1")
	}
	response, err := browser.Do(request)
	if err != nil {
		if ctx.Err() == nil {
			failures.Add(1)
		}
		return failed
	}
	defer response.Body.Close()
	a := answer{Status: "admitted"}
	if response.Header.Get("Waiting-Room") != "" {
		err = json.NewDecoder(response.Body).Decode(&a)
	}
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
	if err != nil || a.Status == "admitted" && response.StatusCode >= http.StatusBadRequest {
		failures.Add(1)
		return failed
	}
	return a
}
