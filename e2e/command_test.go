package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// cli runs caddy waiting-room, and returns its output with runs of spaces as one.
func (s *server) cli(wantExit int, line string) string {
	s.Helper()
	cmd := s.command(append(strings.Fields("waiting-room "+line), "--address", strings.TrimPrefix(s.adminURL(""), "http://"))...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantExit {
		s.Errorf("%s: exit code %d, want %d: %s", line, cmd.ProcessState.ExitCode(), wantExit, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func TestCommandLineRunsAnEvent(t *testing.T) {
	s := serve(t, site(oneSeat))
	s.insider()
	s.waiter()
	id := s.list("queue").Rows[0].ID
	for _, step := range [][2]string{
		{"status", "default active normal 1 1 0 1"},
		{"status default --json", `{"name":"default","mode":"active"`},
		{"queue --columns id,position", "ID POSITION " + id + " 1 1 of 1 rows"},
		{"inside --search nothing", "0 of 0 rows"},
		{"queue -o line.csv", ""},
		{"advice", "capacity: learning Seen 0 min"},
		{"set surge=5 refresh 10s", "surge 5 overrides the config"},
		{"unset surge", "surge 0 admission_rate"},
		{"pause", "active paused"},
		{"close --message Gone", "active closed"},
		{"set", `message "Gone" overrides`},
		{"remove " + id, "Removed 1 of 1"},
		{"release default", "active released"},
		{"set", `message "" `},
		{"resume --room default --message Again", "active normal"},
		{"clear", "normal 1 0 0 0"},
	} {
		wantContains(t, s.cli(0, step[0]), step[1])
	}
	wantContains(t, string(must(os.ReadFile(filepath.Join(s.dir, "line.csv")))), "position,id,", id)
	wantContains(t, s.log.String(), `"by":"command line, from 127.0.0.1:`)

	s.writeFile("settings.json", "\ufeff"+s.cli(0, "set --json"))
	s.cli(0, "unset --all")
	wantEqual(t, "overridden", s.overridden(), "[]")
	s.cli(0, "set --file settings.json")
	wantEqual(t, "overridden", s.overridden(), "[message refresh]")
	wantContains(t, string(must(s.command("waiting-room", "status", "--config", "Caddyfile").Output())), "default")
}

func TestCommandLineErrors(t *testing.T) {
	s := serve(t, site(oneSeat, "waiting_room /other other {\nmode active\n}"))
	for line, cause := range map[string]string{
		"release":                      "name the room with --room: the rooms are [default other]",
		"release shop":                 `no room "shop"`,
		"status --room shop":           `no room "shop"`,
		"set default capacity=0":       `capacity "0": want`,
		"set default capacity":         "has no value",
		"unset default":                "or give --all",
		"remove default 12 --json":     "no row for 12",
		"remove default 12":            "no row for 12",
		"queue default -o line.docx":   "want json, csv, xlsx or pdf",
		"set default --file none.json": "no such file",
		"relase":                       "unknown",
	} {
		wantContains(t, s.cli(1, line), cause)
	}
	wantEqual(t, "gate", s.status("default").Gate, "normal")
	s.kill()
	wantContains(t, s.cli(2, "status"), "cannot reach Caddy's admin API")
}

func TestStatusWatchRidesOutARestart(t *testing.T) {
	s := serve(t, site(oneSeat))
	var output syncBuffer
	watch := s.command("waiting-room", "status", "--watch", "--json", "--config", "Caddyfile")
	watch.Stdout, watch.Stderr = &output, &output
	wantEqual(t, "start", watch.Start(), nil)
	defer func() {
		_ = watch.Process.Kill()
		_ = watch.Wait()
	}()
	shows := func(text string) { eventually(t, text, func() bool { return strings.Contains(output.String(), text) }) }
	shows(`"inside":0`)
	s.kill()
	shows("cannot reach")
	s.restart()
	s.insider()
	shows(`"inside":1`)
}
