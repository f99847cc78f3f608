package clock

import (
	"strings"
	"testing"
	"time"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	want := time.Date(2026, 12, 27, 4, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-12-27T10:00:00+05:30", "2026-12-27T10:00+05:30", "2026-12-27 10:00+05:30", "2026-12-27 10:00 +0530",
		"2026-12-27T10:00 05:30", " 2026-12-27t04:30z ", "2026-12-27 4:30 UTC", "2026-12-26T23:30:00.000-05",
	} {
		if got, err := Parse(text); err != nil || !got.Equal(want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"2026-12-27T10:00": "no zone", "2026-12-27": "no time of day", "2026-02-30T10:00Z": "day out of range",
		"2026-12-27T25:00Z": "hour out of range", "1926-12-27T10:00Z": "year", "27.12.2026 10:00": "such as", "": "such as",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
