package page

import "testing"

func TestOtherProductsPlaceholdersAreWarnedOf(t *testing.T) {
	for text, want := range map[string]int{
		"<p>{{waitTimeFormatted}} {{#queueIsFull}}":       1,
		"<p>{% if full %}":                                1,
		`<a href="{http.request.uri}">`:                   1,
		"<p>%WR_ETA {a}<script>if (a) {{ b() }}</script>": 0,
	} {
		if got := checkPlaceholders(text); len(got) != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
