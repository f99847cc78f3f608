package page

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func firstContact() State {
	state := waiting()
	state.Host, state.RetryAfter, state.Waited, state.NoTicket = "tickets.example.com", 47, 0, true
	return state
}

func withAPlace() State {
	state := waiting()
	state.Host, state.RetryAfter, state.ID, state.SleepSeconds = "tickets.example.com", 47, "7f3a9c01", 3600
	return state
}

func beforeTheOpening() State {
	return State{
		Status: "not_open", Room: "shop", Host: "tickets.example.com", Waiting: Known(80000), RetryAfter: 47,
		OpensAt: time.Date(2030, 5, 17, 8, 0, 0, 0, time.UTC), OpensIn: 754321 * time.Millisecond, NoTicket: true,
	}
}

// gzippedSize also checks that the compressed page unpacks to the plain one.
func gzippedSize(t *testing.T, p *Page, state State) int {
	t.Helper()
	request := get()
	request.URL = &url.URL{Path: "/events/summer-tour"}
	want := render(p, state, request)
	request.Gzip = true
	body, _ := p.Render(nil, &state, request)
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(reader); err != nil || string(got) != want {
		t.Fatalf("%d bytes unpack to %d, want %d: %v", len(body), len(got), len(want), err)
	}
	return len(body)
}

func TestBuiltinPageOnTheWire(t *testing.T) {
	for name, l := range languages {
		limit := 7_500
		if name == "en" {
			limit = 7_000
		}
		var sizes []int
		for _, state := range []State{firstContact(), withAPlace(), beforeTheOpening()} {
			sizes = append(sizes, gzippedSize(t, l.Page(), state))
		}
		t.Log(name, sizes)
		if slices.Max(sizes) > limit {
			t.Errorf("%s takes %v bytes, want at most %d", name, sizes, limit)
		}
	}
}

func TestBuiltinPageUnpacksWithAMessageOfAnyLength(t *testing.T) {
	state := withAPlace()
	// The longest ones make the page too long for a stencil.
	for repeats := 0; repeats < 400; repeats += 7 {
		state.Message = strings.Repeat("Двери <открыты> 门", repeats)
		gzippedSize(t, languages["en"].Page(), state)
	}
}

func TestRareNoticesComeOnlyWhenCalledFor(t *testing.T) {
	notices := languages["de"].words.Notices
	for name, change := range map[string]func(*State){
		"lost_used":  func(s *State) { s.Lost = "used" },
		"dismiss":    func(s *State) { s.Lost = "reset" },
		"lost_moved": func(s *State) { s.CookieRejected = true },
		"roaming":    func(s *State) { s.CookieRejected = true },
		"restoring":  func(s *State) { s.Restoring = true },
	} {
		state, field := withAPlace(), `"`+name+`":"`+notices[name]+`"`
		for _, want := range []bool{false, true} {
			inPage := strings.Contains(render(languages["de"].Page(), state, get()), field)
			inAnswer := strings.Contains(string(state.AppendJSON(nil, "de waiting")), field)
			if inPage != want || inAnswer != want {
				t.Errorf("%s: in the page %t, in the answer %t, want %t", name, inPage, inAnswer, want)
			}
			change(&state)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	state, request, page := firstContact(), get(), languages["en"].Page()
	request.Gzip = true
	out, _ := page.Render(nil, &state, request)
	b.ReportAllocs()
	for b.Loop() {
		out, _ = page.Render(out[:0], &state, request)
	}
}

func BenchmarkAppendJSON(b *testing.B) {
	state, header := withAPlace(), "en waiting "+strings.Join(languages["en"].Page().used, " ")
	state.Key = strings.Repeat("k", 80)
	var out []byte
	b.ReportAllocs()
	for b.Loop() {
		out = state.AppendJSON(out[:0], header)
	}
}
