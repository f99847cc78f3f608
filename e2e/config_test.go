package e2e

import (
	"path/filepath"
	"testing"
)

func TestExamplesValidateAndCreateNothing(t *testing.T) {
	s := newServer(t)
	s.env = append(s.passwordHashes(), "WAITING_ROOM_SECRET="+newSecret, "STORE_URL=valkey://127.0.0.1:1")
	examples := append(must(filepath.Glob("../examples/*.Caddyfile")), must(filepath.Glob("../examples/*/Caddyfile"))...)
	if len(examples) < 4 {
		t.Fatal("the examples have moved: ", examples)
	}
	for _, example := range examples {
		path := must(filepath.Abs(example))
		for _, args := range [][]string{{"validate", "--adapter", "caddyfile", "--config", path}, {"fmt", "--diff", path}} {
			if output, err := s.run(args...); err != nil {
				t.Errorf("caddy %s %s: %s", args[0], example, output)
			}
		}
	}
	wantEqual(t, "rooms in storage", len(s.stored("waiting_room/*")), 0)
}

// The adapter's own errors are tested in the main module; these show only at load.
func TestValidateCitesTheLine(t *testing.T) {
	s := newServer(t)
	s.env = []string{"SHORT=hunter2", "KEY=0123456789abcdef0123456789abcdef"}
	for block, want := range map[string][]string{
		"waiting_room shpo\nwaiting_room /a shop {\nmode active\n}":  {`room \"shpo\" has no options`, "Caddyfile:2"},
		"waiting_room {\nbot_ranges 10.0.0.0/7\n}":                   {"wider than /8", "Caddyfile:3"},
		"waiting_room {\nstore redis://a:b#c@d\nsecret {$KEY}\n}":    {"%23", "Caddyfile:3"},
		"waiting_room {\nsecret {env.UNSET}\n}":                      {"{env.UNSET} is empty", "Caddyfile:3"},
		"waiting_room {\nsecret {env.SHORT}\n}":                      {"has 7 characters", "Caddyfile:3"},
		"waiting_room {\nsecret {file.missing}\n}":                   {"{file.missing}", "Caddyfile:3"},
		"waiting_room {\nsecret {ENV.A_NAME_THAT_IS_LONG_ENOUGH}\n}": {"unknown placeholder", "Caddyfile:3"},
	} {
		s.writeFile("Caddyfile", ":8080 {\n"+block+"\n}")
		output, err := s.run("validate")
		wantEqual(t, "failed", err != nil, true)
		wantContains(t, output, want...)
	}
}
