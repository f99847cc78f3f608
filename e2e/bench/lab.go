package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// lab owns the folder and the processes of one group of cases.
type lab struct {
	ctx       context.Context
	dir       string
	processes []*exec.Cmd
	lastPort  int
}

func inLab(ctx context.Context, run func(*lab)) {
	l := &lab{ctx: ctx, dir: must(os.MkdirTemp("", "waitingroom-bench")), lastPort: 18000}
	defer func() {
		for _, process := range l.processes {
			_ = process.Process.Kill() // it may have ended
			_ = process.Wait()
		}
		os.RemoveAll(l.dir)
	}()
	run(l)
}

// address returns a free port on loopback, below the kernel's own range so that no connection takes it meanwhile.
func (l *lab) address() string {
	for {
		l.lastPort++
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", l.lastPort)); err == nil {
			listener.Close()
			return listener.Addr().String()
		}
	}
}

func (l *lab) write(content string) string {
	file := must(os.CreateTemp(l.dir, ""))
	defer file.Close()
	must(file.WriteString(content))
	return file.Name()
}

// start returns the ID of the process, once it listens on the address.
func (l *lab) start(address, program string, args ...string) int {
	process := exec.CommandContext(l.ctx, program, args...)
	home := must(os.MkdirTemp(l.dir, ""))
	process.Env = append(os.Environ(), "XDG_DATA_HOME="+home, "XDG_CONFIG_HOME="+home)
	log := l.write("")
	process.Stderr = must(os.Create(log))
	check(process.Start())
	l.processes = append(l.processes, process)
	for range 200 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return process.Process.Pid
		}
		time.Sleep(50 * time.Millisecond)
	}
	panic(fmt.Sprintf("%s did not start: %s", program, must(os.ReadFile(log))))
}

// store starts Valkey or Redis, and returns the option that puts a room on it.
func (l *lab) store() string {
	address := l.address()
	valkey, _ := exec.LookPath("valkey-server")
	l.start(address, cmp.Or(valkey, "redis-server"),
		"--bind", "127.0.0.1", "--port", fmt.Sprint(l.lastPort), "--save", "", "--dir", l.dir)
	return "store valkey://" + address
}

// caddy is a process with a site on each of its addresses.
type caddy struct {
	admin string
	sites []string
}

// caddy starts the binary to measure. Each site is its directives, with "; " for a line break.
func (l *lab) caddy(sites ...string) *caddy { return l.caddyFrom(*caddyPath, sites...) }

func (l *lab) caddyFrom(binary string, sites ...string) *caddy {
	c := &caddy{admin: l.address()}
	const globals = "{\nadmin %s\ndefault_bind 127.0.0.1\nservers {\ntrusted_proxies static 127.0.0.1/32\n}\n}\n"
	config := fmt.Sprintf(globals, c.admin)
	for _, directives := range sites {
		address := l.address()
		c.sites = append(c.sites, address)
		config += fmt.Sprintf(":%d {\n%s\n}\n", l.lastPort, strings.ReplaceAll(directives, "; ", "\n"))
	}
	l.start(c.sites[0], binary, "run", "--adapter", "caddyfile", "--config", l.write(config))
	time.Sleep(time.Second) // for the other sites, and for the store
	return c
}

func (c *caddy) get(path string) string {
	response := must(http.Get("http://" + c.admin + path))
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body)))
}

func numberAfter(label, text string) float64 {
	found := regexp.MustCompile(label + `\s*([\d.]+)`).FindStringSubmatch(text)
	if found == nil {
		panic(fmt.Sprintf("no %s in %.500s", label, text))
	}
	return must(strconv.ParseFloat(found[1], 64))
}

// heap returns the bytes in use. It collects garbage twice, because a sync.Pool empties only the second time.
func (c *caddy) heap() float64 {
	c.get("/debug/pprof/heap?gc=1")
	return numberAfter("# HeapAlloc =", c.get("/debug/pprof/heap?gc=1&debug=1"))
}

func (l *lab) profile(name string, measured load) {
	done := make(chan string)
	go func() { done <- measured.caddy.get("/debug/pprof/profile?seconds=8") }()
	for began := time.Now(); time.Since(began) < 8*time.Second; {
		l.rate(measured)
	}
	check(os.WriteFile(profilePath(name), []byte(<-done), 0o600))
}

func profilePath(name string) string {
	return filepath.Join(*profiles, strings.ToLower(regexp.MustCompile(`\W+`).ReplaceAllString(name, "-"))+".pprof")
}
