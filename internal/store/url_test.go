package store_test

import (
	"strings"
	"testing"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/store"
)

func FuzzURLErrorsShowNoPassword(f *testing.F) {
	f.Add("valkeys://user:", "@host:6379/2?addr=other:1&master_set=shop&skip_verify=true")
	f.Add("redis://:", "#@host?db=x")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, "ca_file") { // which would read a file
			return
		}
		if _, err := store.ParseURL(before + "hunter2" + after); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	})
}
