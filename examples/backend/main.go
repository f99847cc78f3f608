// Backend is a site that is easy to overload, for trying autopilot. It has a few workers, and
// each request takes one for a while. When it is stopped, it says how busy they were.
//
//	go run ./examples/backend -listen 127.0.0.1:9000 -workers 4
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	address = flag.String("listen", "127.0.0.1:9000", "where to serve")
	workers = flag.Int("workers", 4, "how many requests it works on at once")
	cost    = flag.Duration("cost", 100*time.Millisecond, "the mean time that one takes")
)

func main() {
	flag.Parse()
	if *workers < 1 || *cost <= 0 {
		log.Fatal("want at least 1 as -workers, and a -cost above 0s")
	}
	var busy atomic.Int64
	pool, began := make(chan struct{}, *workers), time.Now()
	work := func(w http.ResponseWriter, _ *http.Request) {
		pool <- struct{}{}
		takes := *cost/2 + rand.N(*cost)
		time.Sleep(takes)
		<-pool
		busy.Add(int64(takes))
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprintln(w, "You are inside.")
	}
	server := &http.Server{Addr: *address, Handler: http.HandlerFunc(work), ReadHeaderTimeout: time.Minute}
	go func() { log.Fatal(server.ListenAndServe()) }()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	<-ctx.Done()
	fmt.Printf("The backend's workers were busy for %.0f%% of the time.\n",
		100*float64(busy.Load())/float64(time.Since(began))/float64(*workers))
}
