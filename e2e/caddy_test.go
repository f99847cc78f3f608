package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const patience = 40 * time.Second

// eventually waits for a condition. It bounds a wait, and measures no speed.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	eventuallyWithin(t, patience, what, holds)
}

func eventuallyWithin(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var portsTaken atomic.Int32

// freePort picks below the kernel's own range, so that no connection takes the port meanwhile.
func freePort() int {
	for {
		port := 20000 + (os.Getpid()*400+int(portsTaken.Add(1)))%12000
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			return port
		}
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// child is a process that a test may have started.
type child struct{ process *exec.Cmd }

// kill is kill -9.
func (c *child) kill() {
	if c.process != nil {
		_ = c.process.Process.Kill()
		_ = c.process.Wait()
		c.process = nil
	}
}

// stop is SIGTERM, as from systemd or Docker.
func (c *child) stop() {
	_ = c.process.Process.Signal(syscall.SIGTERM) // it may have ended
	_ = c.process.Wait()
	c.process = nil
}

// server is a Caddy process with a backend behind it.
type server struct {
	*testing.T
	binary          string // empty for today's build
	dir             string
	port, adminPort int
	url             string
	globals         string // further global options
	env             []string
	store           *store // see onStore

	mux        *http.ServeMux
	backend    *httptest.Server
	backendLog syncBuffer // a line per request: method, URI and body

	outside    *httptest.Server // a proxy that refuses everything
	outsideLog syncBuffer

	child
	log syncBuffer
}

// adminRequests are left out of a failure's log, since a wait makes hundreds.
var adminRequests = regexp.MustCompile(`(?m)^.*"logger":"admin.api","msg":"received request","method":"GET".*\n`)

func newServer(t *testing.T) *server {
	t.Parallel()
	s := newNode(t)
	if strings.HasPrefix(t.Name(), onStore) {
		s.store = newStore(t)
	}
	return s
}

// newNode is one of a test's several servers.
func newNode(t *testing.T) *server {
	s := &server{T: t, dir: t.TempDir(), port: freePort(), adminPort: freePort(), mux: http.NewServeMux()}
	s.url = fmt.Sprint("http://127.0.0.1:", s.port)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		_, _ = body.ReadFrom(r.Body)
		fmt.Fprintf(&s.backendLog, "%s %s %s\n", r.Method, r.RequestURI, &body)
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Cache-Control", "no-cache")
		fmt.Fprint(w, `<link rel="icon" href="data:,"><h1>Backend here</h1>`)
	})
	s.backend = httptest.NewServer(s.mux)
	s.outside = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&s.outsideLog, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(func() {
		s.kill()
		s.outside.Close()
		s.backend.Close()
		if log := s.log.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			t.Error("Caddy raced or panicked")
		}
		if s.logged(storePassword) > 0 {
			t.Error("Caddy logged the store's password")
		}
		if t.Failed() {
			t.Log("Caddy's log:\n", adminRequests.ReplaceAllString(s.log.String(), ""))
		}
	})
	return s
}

// site is a Caddyfile site whose room has these options, with further directives beside it.
func site(options string, directives ...string) string {
	return fmt.Sprintf(":$PORT {\nwaiting_room {\n%s\n}\n%s\nreverse_proxy $BACKEND\n}\n",
		strings.ReplaceAll(options, "; ", "\n"), strings.Join(directives, "\n"))
}

const oneSeat = "mode active; capacity 1; refresh 3s"

func serve(t *testing.T, sites string) *server {
	s := newServer(t)
	s.start(sites)
	return s
}

func (s *server) writeFile(name, content string) string {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

func (s *server) writeConfig(sites string) {
	if s.store != nil {
		sites = strings.Replace(sites, "waiting_room {\n", "waiting_room {\n"+strings.ReplaceAll(s.store.options(), "; ", "\n")+"\n", 1)
	}
	config := fmt.Sprintf(`{
		admin 127.0.0.1:%d
		default_bind 127.0.0.1
		auto_https disable_redirects
		local_certs
		skip_install_trust
		%s
	}
	%s`, s.adminPort, s.globals, sites)
	s.writeFile("Caddyfile", strings.NewReplacer("$PORT", fmt.Sprint(s.port), "$BACKEND", s.backend.Listener.Addr().String()).Replace(config))
}

func (s *server) command(args ...string) *exec.Cmd {
	binary := must(filepath.Abs(cmp.Or(s.binary, os.Getenv("CADDY"), "../bin/caddy-race")))
	if _, err := os.Stat(binary); err != nil {
		s.Fatal("run `make test`, which builds the binary: ", err)
	}
	cmd := exec.Command(binary, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "XDG_DATA_HOME="+s.dir, "XDG_CONFIG_HOME="+s.dir, "GORACE=atexit_sleep_ms=0")
	// Whatever a test does, no crawler list is fetched from outside.
	cmd.Env = append(cmd.Env, "HTTPS_PROXY="+s.outside.URL, "https_proxy=", "NO_PROXY=", "no_proxy=")
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// run is a caddy command that ends by itself.
func (s *server) run(args ...string) (string, error) {
	output, err := s.command(args...).CombinedOutput()
	return string(output), err
}

func (s *server) start(sites string) {
	s.Helper()
	s.writeConfig(sites)
	s.restart()
}

func (s *server) restart() {
	s.Helper()
	s.restartUntil("serving initial configuration")
}

// restartUntil returns when the new process has logged that text.
func (s *server) restartUntil(ready string) {
	s.Helper()
	s.kill()
	before := s.logged(ready)
	s.process = s.command("run")
	s.process.Stderr = &s.log
	if err := s.process.Start(); err != nil {
		s.Fatal(err)
	}
	eventually(s.T, "Caddy to start", func() bool { return s.logged(ready) > before })
	if s.store != nil {
		s.awaitStore()
	}
}

func (s *server) tryReload(sites string) (string, error) {
	s.writeConfig(sites)
	return s.run("reload", "--force")
}

func (s *server) reload(sites string) {
	s.Helper()
	if output, err := s.tryReload(sites); err != nil {
		s.Fatal(output)
	}
}

func (s *server) logged(text string) int { return strings.Count(s.log.String(), text) }

// wantLogged waits, since a line can reach the test after the response that it goes with.
func (s *server) wantLogged(what, text string, times int) {
	s.Helper()
	eventually(s.T, what, func() bool { return s.logged(text) >= times })
	wantEqual(s.T, what, s.logged(text), times)
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
