package history

import (
	"testing"
	"time"
)

var start = time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)

func TestPointSumsUpItsStretch(t *testing.T) {
	var h History
	h.AddResponses(Response(10*time.Millisecond, false))
	h.AddResponses(Response(time.Second, true))
	for second := range 5 {
		h.Add(start.Add(time.Duration(second)*time.Second), Sample{Inside: 10 * second, Waiting: 3, Capacity: 50 + second, AdmittedLastMinute: 7})
	}
	want := Point{Time: start, Seconds: 5, Inside: 20, Waiting: 3, Capacity: 54, AdmittedPerMinute: 7, Responses: 2, Errors: 1, LatencyMS: 100}
	if got := h.Points(time.Time{}); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}

func TestTwoDaysLeaveOneWithoutGapOrOverlap(t *testing.T) {
	var h History
	end := start.Add(48*time.Hour + 17*time.Second)
	for now := start; now.Before(end); now = now.Add(time.Second) {
		h.Add(now, Sample{})
	}
	points := h.Points(time.Time{})
	if len(h.fine) > 721 || len(h.coarse) > 1441 || end.Sub(points[0].Time).Round(time.Hour) != 24*time.Hour {
		t.Fatalf("%d fine and %d coarse points, from %v", len(h.fine), len(h.coarse), points[0].Time)
	}
	for i, p := range points[:len(points)-1] {
		if !p.Time.Add(time.Duration(p.Seconds)*time.Second).Equal(points[i+1].Time) || p.Seconds != 5 && end.Sub(p.Time) < 59*time.Minute {
			t.Fatalf("%+v is followed by %+v", p, points[i+1])
		}
	}
	if got := len(h.Points(end.Add(-time.Minute))); got != 12 {
		t.Errorf("%d points in the last minute", got)
	}
}

// A room may start just before a point ends, and a busy one may miss samples.
func TestNoResponseIsLostBetweenSamples(t *testing.T) {
	for _, gap := range []time.Duration{time.Second, 7 * time.Second, 90 * time.Second} {
		for offset := time.Duration(0); offset < coarseStep; offset += 900 * time.Millisecond {
			var h History
			now := start.Add(offset)
			for range 3 {
				h.AddResponses(Response(20*time.Millisecond, true))
				now = now.Add(gap)
				h.Add(now, Sample{Inside: 1})
			}
			var responses, errors int
			for _, p := range h.Points(time.Time{}) {
				responses, errors = responses+p.Responses, errors+p.Errors
			}
			if responses != 3 || errors != 3 {
				t.Fatalf("starting at %v and sampled every %v: %d responses and %d errors, want 3 of each", offset, gap, responses, errors)
			}
		}
	}
}
