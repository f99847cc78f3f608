package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	oldSecret = "an old secret, long enough to be one"
	newSecret = "a new secret, also long enough to be one"
)

// stored lists what matches in Caddy's storage.
func (s *server) stored(pattern string) []string {
	return must(filepath.Glob(filepath.Join(s.dir, "caddy", pattern)))
}

func TestReloadsKeepSeatsPlacesAndCounters(t *testing.T) {
	const second = "waiting_room /b* second {\nmode active\n}"
	s := serve(t, site(oneSeat, second))
	in, first, last := s.insider(), s.waiter(), s.waiter()
	in.get("/b")
	s.client().get("/", "Cookie: wr_default=forged")
	unchanged := func() {
		t.Helper()
		s.wantCounts(1, 0, 2)
		wantEqual(t, "tickets_rejected", s.status("default").TicketsRejected, 1)
		wantEqual(t, "inside the second room", s.status("second").Inside, 1)
		wantEqual(t, "rooms in storage", len(s.stored("waiting_room/*")), 2)
		last.waitsAt(2)
		first.waitsAt(1)
		in.enters()
	}
	s.reload(site(oneSeat+"; idle_timeout 10m", second))
	unchanged()

	occupied := must(net.Listen("tcp", "127.0.0.1:0"))
	defer occupied.Close()
	harmful := site("mode off; secret `"+newSecret+"`", "waiting_room /c* third {\nmode active\n}")
	for step, broken := range map[string]string{
		"provision": ":$PORT9 {\ntls missing.crt missing.key\n}",
		"start":     fmt.Sprintf(":%d {\nrespond ok\n}", occupied.Addr().(*net.TCPAddr).Port),
	} {
		if _, err := s.tryReload(harmful + strings.ReplaceAll(broken, "$PORT9", fmt.Sprint(freePort()))); err == nil {
			t.Fatalf("a config that fails at %s was accepted", step)
		}
		unchanged()
	}
	s.writeConfig(harmful)
	if output, err := s.run("validate"); err != nil {
		t.Fatal(output)
	}
	unchanged()

	s.reload(site("mode active; capacity 2", second))
	eventually(t, "a turn", func() bool { return s.status("default").Called == 1 })
	last.waitsAt(1)
	first.enters()
}

func TestReloadRejectedAfterItsAppsStartedChangesNothing(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.insider()
	s.waiter()
	s.writeConfig(site("mode off"))
	var config map[string]map[string]any
	wantEqual(t, "adapt", json.Unmarshal(must(s.command("adapt").Output()), &config), nil)
	config["admin"]["config"] = map[string]any{"load": map[string]any{"module": "missing"}}
	s.client().send(http.MethodPost, s.adminURL("/load"), string(must(json.Marshal(config))), "Content-Type: application/json").
		wantStatus(http.StatusBadRequest)
	s.wantCounts(1, 0, 1)
}

func TestSecretRotation(t *testing.T) {
	s := newServer(t)
	s.env = []string{"OLD=" + oldSecret}
	file := s.writeFile("key", "\ufeff"+newSecret+"\r\n\r\n")
	s.start(site(oneSeat))
	in, waiter := s.insider(), s.waiter()
	var replaced string
	for _, secret := range []string{"{env.OLD}", "{file." + file + "} {env.OLD}", "`" + newSecret + "`"} {
		s.reload(site(oneSeat + "; secret " + secret))
		if !strings.HasPrefix(secret, "`") {
			replaced = in.ticket()
		}
		in.enters()
		waiter.waitsAt(1)
	}
	s.client().waitsAt(2, "Cookie: wr_default="+replaced)
	wantEqual(t, "secrets in the log", s.logged(oldSecret)+s.logged(newSecret), 0)
}

func TestRoomRunsOnStorageThatCannotBeWritten(t *testing.T) {
	s := newServer(t)
	wantEqual(t, "mkdir", os.Mkdir(filepath.Join(s.dir, "caddy"), 0o700), nil)
	s.writeFile("caddy/waiting_room", "a file where the folder should be")
	s.start(site(oneSeat))
	in := s.insider()
	wantContains(t, s.log.String(), "cannot keep the room's secret")
	s.reload(site(oneSeat))
	in.enters()
}
