package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// watch looks at a Caddy from outside: through /proc, and through its admin API.
type watch struct {
	ctx   context.Context
	pid   int
	admin string

	rss, descriptors series
	failedAdmin      failures
	status           atomic.Pointer[roomStatus]
}

type roomStatus struct {
	Inside, Waiting float64
	Connections     json.RawMessage
}

var errCaddyEnded = errors.New("the Caddy process ended")

// startWatch calls abort if Caddy ends.
func startWatch(ctx context.Context, pid int, admin string, abort func(error)) *watch {
	w := &watch{ctx: ctx, pid: pid, admin: admin}
	w.status.Store(new(roomStatus))
	go every(ctx, 250*time.Millisecond, func() {
		rss := w.memory("VmRSS")
		if rss == 0 {
			abort(errCaddyEnded)
		}
		if rss <= 0 {
			return
		}
		w.rss.add(rss)
		w.descriptors.add(w.countDescriptors())
	})
	go every(ctx, time.Second, func() { w.failedAdmin.add(w.readStatus()) })
	return w
}

// memory returns a figure of the process's status in bytes, or 0 if it has ended.
// It is -1 if this process has no descriptor left to look with.
func (w *watch) memory(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.pid))
	if errors.Is(err, syscall.EMFILE) {
		return -1
	}
	if !strings.Contains(string(status), field) {
		return 0
	}
	return numberAfter(field+":", string(status)) * 1024
}

func (w *watch) countDescriptors() float64 {
	path := fmt.Sprintf("/proc/%d/fd", w.pid)
	// Since Linux 6.2 the folder's size is the count, which is much cheaper than a listing.
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return float64(info.Size())
	}
	entries, _ := os.ReadDir(path)
	return float64(len(entries))
}

// cpuSeconds returns the user and system time of a process that has not been waited for.
func cpuSeconds(pid int) float64 {
	const userField, systemField, ticksPerSecond = 11, 12, 100
	stat := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))))
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	return float64(must(strconv.Atoi(fields[userField]))+must(strconv.Atoi(fields[systemField]))) / ticksPerSecond
}

// An operator's command opens a new connection each time, and so needs a free descriptor.
var adminClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// ask posts the Caddyfile, if there is one.
func (w *watch) ask(path, caddyfile string, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(w.ctx, timeout)
	defer cancel()
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, "http://"+w.admin+path, strings.NewReader(caddyfile)))
	if caddyfile != "" {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "text/caddyfile")
		request.Header.Set("Cache-Control", "must-revalidate") // or Caddy would skip a config that is the same
	}
	response, err := adminClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: HTTP %d: %.200s", path, response.StatusCode, body)
	}
	return body, err
}

func (w *watch) readStatus() error {
	body, err := w.ask("/waiting_room/rooms/default", "", 5*time.Second)
	if err != nil {
		return err
	}
	status := new(roomStatus)
	if err := json.Unmarshal(body, status); err != nil {
		return err
	}
	w.status.Store(status)
	return nil
}

func (w *watch) reload(caddyfile string) {
	_, err := w.ask("/load", caddyfile, time.Minute)
	w.failedAdmin.add(err)
}

func (w *watch) profile(name string, length time.Duration) {
	path := fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", max(length.Seconds(), 1))
	profile, err := w.ask(path, "", length+requestTimeout)
	if err == nil {
		err = os.WriteFile(profilePath(name), profile, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "no profile:", err)
	}
}
